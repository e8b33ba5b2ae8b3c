import io

import av
import pytest

from vtg_tf.data.annotation import Event
from vtg_tf.render import subtitles

EVENTS = [
    Event(4.2, 59.9996, "Zoë runs."),
    Event(4.9, 70, "She jumps."),
    Event(3725.5, 3730, "End."),
]


@pytest.mark.parametrize(("write", "form"), [(subtitles.srt, "srt"), (subtitles.vtt, "webvtt")])
def test_ffmpeg_reads_back_the_same_events(write, form):
    with av.open(io.BytesIO(write(EVENTS).encode()), format=form) as file:
        cues = [(p.pts, p.pts + p.duration, bytes(p).decode()) for p in file.demux() if p.size]
    assert cues == [(round(1000 * e.start), round(1000 * e.end), e.sentence) for e in EVENTS]


@pytest.mark.parametrize("write", [subtitles.srt, subtitles.vtt])
def test_a_sentence_cannot_become_a_tag_or_a_cue(write):
    text = write([Event(0, 1, "<b>a</b>\n\n2\n00:00:05,000 --> 00:00:06,000\nb")])
    assert (text.count("-->"), "<" in text) == (1, False)


def test_chapters_start_at_zero_and_never_share_a_second():
    assert subtitles.chapters(EVENTS) == "0:00 Zoë runs. She jumps.\n1:02:05 End.\n"
    three = [Event(start, start + 1, "x") for start in (5, 10, 20)]
    assert subtitles.youtube_accepts(three, 30)
    assert not subtitles.youtube_accepts(three, 29)
    assert not subtitles.youtube_accepts(three[:2], 30)
