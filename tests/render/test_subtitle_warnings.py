"""The command and the web service give the same files, and say what did not fit in them."""

import pytest

from vtg_tf.data.annotation import Event
from vtg_tf.render import subtitles
from vtg_tf.results import Paragraph, in_full

EVENTS = (Event(0, 9, "People are bowling."), Event(9, 9.5, "They cheer."))


@pytest.mark.parametrize(
    ("form", "duration", "warning"),
    [
        ("srt", 60, "1 subtitle was left out"),
        ("vtt", 60, "1 subtitle was left out"),
        ("chapters", 29, "the video is too short"),
        ("chapters", 60, "the video has fewer than three parts"),
    ],
)
def test_warnings_go_beside_the_file_and_not_into_it(vtg, monkeypatch, form, duration, warning):
    chapters = subtitles.event_chapters(EVENTS, duration)
    story = Paragraph(video="clip.mp4", duration=duration, events=EVENTS, chapters=chapters)
    monkeypatch.setattr("vtg_tf.model.Model.paragraphs", lambda model, inputs: iter([story]))
    done, answer = vtg("describe", "clip.mp4", f"--format={form}"), in_full([story])
    assert (done.code, done.out) == (0, answer["subtitles"][form])
    assert [Event(**event) for event in answer["events"]] == list(EVENTS)
    assert f"warning: clip.mp4: {warning}" in done.err
    assert any(text.startswith(warning) for text in answer["subtitle_warnings"])
