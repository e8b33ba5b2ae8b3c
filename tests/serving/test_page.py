"""The page, served and as a file, in a real browser."""

import base64
import csv
import dataclasses
import html
import io
import json
import shutil
import threading
import zlib

import av
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import vtg_tf
from tests.library import chat_server
from tests.serving import untrained
from tests.serving.test_library_routes import analyze
from vtg_tf.analysis import topics
from vtg_tf.data.annotation import Chapter
from vtg_tf.render import subtitles
from vtg_tf.reports import viewer
from vtg_tf.results import in_full
from vtg_tf.video.media.thumbnail import frame_jpeg
from vtg_tf.video.media.timeline import scan

NAME = '<img src=x onerror="alert(1)"> caf\xe9.webm'
STORED_PARTS = """() => new Promise((resolve) => {
    indexedDB.open("vtg-tf").onsuccess = ({ target }) => {
        const request = target.result.transaction("parts").objectStore("parts").getAllKeys();
        request.onsuccess = () => resolve(request.result.map(([, kind]) => kind));
    };
})"""
ACTIVE_CUES = """[...document.querySelector("video").textTracks]
    .flatMap((track) => [...track.activeCues ?? []]).map((cue) => cue.text)"""
WRITE_STORE = """([record, features, content]) => new Promise((resolve) => {
    const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
    const request = indexedDB.open("vtg-tf", 1);
    request.onupgradeneeded = ({ target: { result: database } }) => {
        const thumbnail = new Blob(["jpeg"], { type: "image/jpeg" });
        database.createObjectStore("videos", { keyPath: "id" }).put({ ...record, thumbnail });
        const parts = database.createObjectStore("parts");
        parts.put(new File([bytes], record.name), [record.id, "file"]);
        parts.put(features, [record.id, "features"]);
    };
    request.onsuccess = () => resolve(request.result.close());
})"""
RELEASED = {  # A record as the page stored it before it had speech.
    **{"id": "1-2-old.webm", "name": "old.webm", "added": 1, "state": "done", "final": False},
    "result": {
        **{"video": "old.webm", "duration": 41, "title": "A Title", "caption": "A caption."},
        **{"highlight": [2, 6], "tags": ["dog"], "confidence": 0.5, "candidates": ["A Title", "B"]},
        **{"curve": [0.1, 0.9], "clip_seconds": 21, "paragraph": "A dog runs."},
        "events": [{"start": 0, "end": 41, "sentence": "A dog runs."}],
        "subtitles": {"srt": "", "vtt": "WEBVTT\n\n", "chapters": "0:00 A Dog Runs, Part 1\n"},
        "subtitle_warnings": [],
    },
    "highlights": [{"start": 2, "end": 6, "title": "A Part", "stills": [3.5]}],
    "wish": {"count": 1, "seconds": 4},
    "title": "My title",
    "events": [{"start": 0, "end": 41, "sentence": "My sentence."}],
    "chapters": "0:00 My chapter",
}
PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def page(browser):
    """Afterwards, it must have had no error, and have asked for nothing from outside."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(PATIENCE_MS)
    page, errors, urls = context.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    context.close()
    assert not errors
    assert all(url.startswith(("http://127.0.0.1:", "blob:", "data:", "file:")) for url in urls)


def drop(page, *files):
    """Each file is a name and its bytes."""
    transfer = page.evaluate_handle(
        """(files) => {
            const transfer = new DataTransfer();
            for (const [name, text] of files) {
                const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
                transfer.items.add(new File([bytes], name));
            }
            return transfer;
        }""",
        [(name, base64.b64encode(data).decode()) for name, data in files],
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": transfer})


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def download(page, name):
    with page.expect_download() as caught:
        press(page, name)
    return caught.value


def copied(page, what):
    press(page, f"Copy the {what}")
    expect(page.get_by_role("status")).to_have_text(f"Copied the {what}.")
    return page.evaluate("navigator.clipboard.readText()")


def reload(page):
    expect(page.locator("#saved")).to_have_text("Saved in this browser.")
    page.reload()


def expect_cues(page, source):
    """The player shows the subtitles of `source`, and no others."""
    blocks = subtitles.vtt(source).split("\n\n")[1:-1]
    assert blocks
    page.wait_for_function(
        """(wanted) => {
            const cues = [...document.querySelector("video")?.textTracks ?? []]
                .flatMap((track) => (track.mode === "showing" ? [...track.cues] : []));
            return String(cues.map((cue) => cue.getCueAsHTML().textContent)) === String(wanted);
        }""",
        arg=[html.unescape(block.partition("\n")[2]) for block in blocks],
    )


def expect_to_play(page, start, end):
    """The player plays from `start`, and stops by itself at `end`."""
    page.wait_for_function(
        """([start, end]) => {
            const { paused, played, currentTime } = document.querySelector("video") ?? {};
            const began = played?.length && played.start(played.length - 1) <= start + 0.1;
            return began && paused && currentTime >= end;
        }""",
        arg=[start, end],
    )


def shows(picture, video, time):
    wanted = Image.open(io.BytesIO(frame_jpeg(video, time)))
    return abs(np.asarray(Image.open(picture), float) - np.asarray(wanted)).mean() < 12


def check_story(page, story):
    assert "<" in story.paragraph
    expect(page.locator("img[src=x], b:text('bold'), i")).to_have_count(0)
    expect(page.locator("video")).to_have_js_property("videoWidth", 48)
    expect_cues(page, story.events)
    notes = [f"\u26a0 {text}" for text in subtitles.warnings(story.events, story.duration, "vtt")]
    expect(page.locator(".subtitle-warning")).to_have_text(notes)
    page.get_by_role("button", name="Event 3,").click()
    expect(page.locator("video")).to_have_js_property("currentTime", story.events[2].start)
    expect(page.locator("li.now, li > .now")).to_contain_text("3")


def test_videos_queue_and_their_edits_reach_every_download_and_survive_a_reload(
    page, serve, held, local, video, other_video
):
    page.goto(address := serve())
    drop(page, (NAME, video.read_bytes()), ("other.webm", other_video.read_bytes()))
    rows, box = page.locator("#queue li"), page.get_by_role("textbox", name="Title")
    expect(rows).to_contain_text(["Reading the video", "In the queue"])
    expect(page.get_by_role("progressbar")).to_have_js_property("value", 0.4)
    reload(page)
    expect(rows).to_contain_text([NAME, "In the queue"])
    held.release.set()
    expect(page.locator("#count")).to_have_text("2 videos")
    title, story = local.title(video, candidates=5), local.describe(video)
    expect(box).to_have_value(title.title)
    expect(page.locator(".result header")).to_contain_text(NAME)
    assert len(page.locator("polyline").get_attribute("points").split()) == len(title.curve) + 2
    check_story(page, story)

    expect(page.locator(".chip")).to_have_text(list(title.candidates))
    page.locator(".chip").last.click()
    assert copied(page, "title") == title.candidates[-1]
    box.fill("=1+1 <i>")
    page.locator(".chip").first.click()
    expect(box).to_have_value(title.title)
    press(page, "=1+1 <i>")
    page.get_by_label("Sentence 1", exact=True).fill("A <b>dog barks.")
    page.get_by_label("Sentence 2", exact=True).fill("")
    events = [story.events[0]._replace(sentence="A <b>dog barks."), *story.events[2:]]
    paragraph = " ".join(event.sentence for event in events)
    assert download(page, "SRT").path().read_text() == subtitles.srt(events)
    assert copied(page, "paragraph") == paragraph
    assert copied(page, "chapters") == subtitles.chapters(events, 41).strip()
    page.get_by_label("Chapters, a line each").fill(lines := "0:00 One\n0:05 Two\n0:20 Three")
    expect(page.locator(".chapter-warning")).to_contain_text(["at 0:00 lasts 5 s"])

    reload(page)
    expect(box).to_have_value("=1+1 <i>")
    expect_cues(page, events)
    assert download(page, "Chapters").path().read_text() == lines
    with download(page, "Sheet as CSV").path().open(encoding="utf-8-sig") as file:
        first, second = csv.DictReader(file)
    assert (first["video"], first["title"], first["chapters"]) == (NAME, "'=1+1 <i>", lines)
    assert (first["paragraph"], second["title"]) == (paragraph, local.title(other_video).title)

    tab = page.context.new_page()
    tab.goto(address)
    tab.get_by_role("textbox", name="Title").fill("From another tab")
    expect(box).to_have_value("From another tab")
    tab.close()
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, f"Remove {NAME}")
    expect(page.locator(".chapter-warning")).to_contain_text(["too short for YouTube"])
    reload(page)
    expect(rows).to_contain_text(["other.webm"])
    expect(rows).to_have_count(1)
    assert page.evaluate(STORED_PARTS) == ["features", "file"]


def test_highlights_and_found_moments_play_and_are_cut(
    page, serve, searchable, local, video, other_video
):
    page.goto(serve())
    drop(page, ("a.webm", video.read_bytes()), ("b.webm", other_video.read_bytes()))
    expect(page.locator("#count")).to_have_text("2 videos")
    expect(page.locator("video")).to_have_js_property("videoWidth", 48)
    page.locator("video").evaluate("video => { video.playbackRate = 4; }")
    page.locator("header .pill").click()
    expect_to_play(page, *local.title(video).highlight)

    page.get_by_label("How many").fill("2")
    page.get_by_label("Seconds each").fill("1.5")
    press(page, "Find highlights")
    wanted = local.title(video, highlights=2, highlight_seconds=1.5).highlights
    expect(page.locator("#result .spans .words")).to_have_text([each.title for each in wanted])
    reel, clip = download(page, "Download the reel"), download(page, "Clip of highlight 2")
    assert (reel.suggested_filename, scan(reel.path()).duration) == ("a.reel.mp4", 3)
    assert scan(clip.path()).duration == 1.5
    for name in ("Thumbnail", "Thumbnail of highlight 1"):
        assert Image.open(download(page, name).path()).size == (48, 48)
    page.get_by_role("slider").fill("7.2")
    press(page, "Use this frame as the thumbnail")
    expect(page.get_by_role("status")).to_contain_text("now the thumbnail")
    assert shows(download(page, "Thumbnail").path(), video, 7.2)

    page.get_by_label("Sentence 2", exact=True).fill("Two zebras graze.")
    page.get_by_role("searchbox").fill("a zebra")
    page.keyboard.press("Enter")
    said = page.get_by_role("list", name="Matching words").get_by_role("listitem")
    expect(said).to_contain_text(["Two zebras graze."])
    drawn = "document.querySelector('canvas')?.getContext('2d').getImageData(160, 90, 1, 1).data[3]"
    page.wait_for_function(f"() => {drawn}")
    page.get_by_role("list", name="Matching moments").get_by_role("button").first.click()
    expect(page.locator(".result header")).to_contain_text("b.webm")
    [best] = local.find("a zebra", [video, other_video], top=1).moments
    expect_to_play(page, best.start, best.end)


def test_a_writers_words_are_the_commands_and_can_be_edited(
    page, serve, bundle, speaking, other_video, monkeypatch, tmp_path
):
    def answer(request):  # The words depend on all that was sent.
        mark = f"w{zlib.crc32(repr(request.body).encode()):x}".translate(
            {48 + n: 103 + n for n in range(10)}
        )
        return chat_server.reply(json.dumps({key: f"<i> {key} {mark}" for key in request.keys}))

    monkeypatch.setattr(vtg_tf.Video, "screen_text", ())
    with chat_server.running() as server:
        server.answer, model = answer, vtg_tf.load(bundle, writer=server.url, cache=False)
        title = model.title(other_video, highlights=2, highlight_seconds=4)
        story = model.describe(other_video)
        assert any("speech" in request.content for request in server.requests)
        page.goto(serve(model))
        drop(page, ("a.webm", other_video.read_bytes()))
        expect(page.get_by_role("textbox", name="Title")).to_have_value(title.title)
        page.get_by_label("How many").fill("2")
        page.get_by_label("Seconds each").fill("4")
        press(page, "Find highlights")
        expect(page.locator("#result .spans .words")).to_have_text(
            [x.title for x in title.highlights]
        )
    assert copied(page, "description") == story.description != story.paragraph
    page.get_by_role("textbox", name="Description").fill("My own.\nTwo lines.")
    reload(page)
    row = json.loads(download(page, "Sheet as JSON lines").path().read_text())
    assert (row["description"], row["paragraph"]) == ("My own.\nTwo lines.", story.paragraph)
    (file := tmp_path / "page.html").write_text(viewer.standalone_page(in_full([story]), None))
    page.goto(file.as_uri())
    expect(page.get_by_role("region", name="Description")).to_contain_text(story.description)


def test_it_works_by_keyboard_on_a_phone_with_a_token(page, serve, local, video):
    def tab_to(target):
        node = target.element_handle()
        for _ in range(40):
            if node.evaluate("node => node === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {target}")

    page.on("filechooser", lambda chooser: None)  # Listening only at the key press may be too late.
    page.set_viewport_size({"width": 320, "height": 480})
    page.goto(serve(token="secret"))
    expect(page.get_by_label("Access token")).to_be_visible()
    tab_to(page.get_by_label("Access token"))
    page.keyboard.type("secre\n")
    expect(page.get_by_role("alert")).to_have_text("The token is wrong.")
    page.keyboard.type("t\n")
    expect(page.get_by_role("button", name="Choose videos")).to_be_focused()
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Enter")
    chooser.value.set_files({"name": "x" * 200, "mimeType": "", "buffer": video.read_bytes()})
    expect(page.locator(".result h1")).to_be_focused()
    expect(page.locator("video")).to_have_js_property("videoWidth", 48)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert page.locator("video").bounding_box()["height"] > 280  # A square fills the width.
    tab_to(page.get_by_role("slider", name="Position"))
    page.keyboard.press("End")
    expect(page.locator("video")).to_have_js_property("currentTime", 41)
    tab_to(page.get_by_role("button", name="Go to sentence 4,"))
    expect(page.locator("video")).not_to_be_in_viewport()
    page.keyboard.press("Enter")
    start = local.describe(video).events[3].start
    expect(page.locator("video")).to_have_js_property("currentTime", start)
    expect(page.locator("video")).to_be_in_viewport(ratio=0.95)


def test_a_failure_names_its_cause_and_leaves_the_rest_alone(page, serve, held, video, other_video):
    page.goto(serve(max_upload_mb=0.1))
    expect(page.locator("#limits")).to_contain_text("0.1 MB")
    alert, rows = page.get_by_role("alert"), page.locator("#queue li")
    drop(page, ("cut.webm", video.read_bytes()[: video.stat().st_size // 2]))
    expect(rows).to_contain_text(["Reading the video"])
    page.get_by_role("button", name="Cancel: cut.webm").dblclick()
    assert held.abandoned.wait(30)
    expect(page.get_by_role("progressbar")).to_have_count(0)
    held.release.set()
    press(page, "Try again: cut.webm")
    expect(page.locator(".result header")).to_contain_text("cut short")

    drop(page, (NAME, b"some text"))
    expect(alert).to_contain_text(f"{NAME}: not a video")
    page.set_input_files("#file", {"name": "big", "mimeType": "", "buffer": bytes(200_000)})
    expect(alert).to_contain_text("over the limit of 0.1 MB")
    busy = {"status": 503, "headers": {"Retry-After": "1"}, "json": {"error": "Full."}}
    faults = [lambda route: route.fulfill(**busy), lambda route: route.abort()]
    page.route("**/api/analyze?*", lambda route: faults.pop(0)(route))
    drop(page, ("other.webm", other_video.read_bytes()))
    expect(alert).to_contain_text("other.webm: The connection broke")
    expect(page.get_by_role("progressbar")).to_have_count(0)
    expect(page.locator(".result header")).to_contain_text("cut.webm")

    page.get_by_role("link", name="API").click()
    for name in ("POST /api/analyze", "POST /api/find", "FindRequest", "Error"):
        expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()


def test_what_no_browser_plays_is_converted_on_both_pages(
    page, serve, local, tmp_path, monkeypatch
):
    """Over sound that it can play, Chromium shows black and reports no error."""
    with av.open(odd := tmp_path / "odd.mp4", "w") as container:
        stream = container.add_stream("mpeg4", rate=2, width=48, height=48)
        sound = container.add_stream("aac", 8000, layout="mono")
        for step in range(8):
            frame = av.VideoFrame.from_ndarray(np.full((48, 48, 3), 30 * step, np.uint8))
            container.mux(stream.encode(frame))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 32_000), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        container.mux([*sound.encode(silence), *sound.encode(), *stream.encode()])
    page.add_init_script("delete window.indexedDB")  # As where storage is forbidden.
    monkeypatch.delitem(local.source.models, "title")
    page.goto(serve())
    page.set_input_files("#file", odd)
    expect(page.locator(".converted")).to_contain_text("cannot play the file itself")
    expect(page.locator("video")).to_have_js_property("videoWidth", 48)
    expect(page.locator("#saved")).to_contain_text("a reload may lose")
    expect(page.get_by_role("region", name="Highlights")).to_have_count(0)
    page.get_by_role("button", name="Event 3,").click()
    press(page, "Use this frame as the thumbnail")
    expect(page.get_by_role("status")).to_contain_text("now the thumbnail")
    assert shows(download(page, "Thumbnail").path(), odd, local.describe(odd).events[2].start)

    (tmp_path / "odd.html").write_text(viewer.standalone_page({"video": "a", "duration": 4}, odd))
    page.goto((tmp_path / "odd.html").as_uri())
    expect(page.locator("video")).to_have_js_property("videoWidth", 48)


def test_a_transcript_follows_the_player_and_its_corrections_go_everywhere(
    page, serve, speaking, local, video, monkeypatch
):
    def observe(path, *, exact=False, on_progress=None, read=local.observe, **options):
        """As for a long video. Its second pass lasts until the transcript shows."""
        while exact and not shown.wait(0.01):
            on_progress(0.5)
        videos = read(path, **options)
        videos["title"].is_exact = exact
        return videos

    shown = threading.Event()
    monkeypatch.setattr(local, "observe", observe)
    speaking.lines[2:4] = "\u05e9\u05dc\u05d5\u05dd \u05dc\u05db\u05dd.", "\u4f60\u597d" * 30
    page.goto(serve())
    page.get_by_label("Speech").select_option(label="German")
    drop(page, ("talk.webm", video.read_bytes()))
    lines, player = page.locator(".lines .words"), page.locator("video")
    expect(lines).to_have_text(speaking.lines)
    expect(page.locator("#queue li")).to_contain_text("Preparing the search")
    shown.set()
    expect(page.locator("#count")).to_have_text("1 video")
    expect_cues(page, heard := local.transcribe(video, language="de"))
    expect(lines.nth(2)).to_have_css("direction", "rtl")
    assert page.locator(".lines").evaluate("list => list.scrollWidth <= list.clientWidth")
    page.get_by_role("slider").fill("38.5")
    expect(page.locator(".lines .now")).to_contain_text(speaking.lines[19])
    assert page.locator(".lines").evaluate("list => list.scrollTop") > 0
    lines.nth(15).click()
    expect(player).to_have_js_property("currentTime", 30)
    assert subtitles.vtt(heard).count("00:00:30.000") == 2  # One cue ends as the next starts.
    page.wait_for_function(f"() => {ACTIVE_CUES}.length === 1 && /zebra/.test({ACTIVE_CUES})")

    press(page, "Correct line 16")
    page.keyboard.press("Control+A")
    page.keyboard.type("A giraffe.\n")
    speech = list(heard.speech)
    speech[15] = speech[15]._replace(text="A giraffe.")
    expect_cues(page, corrected := dataclasses.replace(heard, speech=tuple(speech)))
    reload(page)
    file = download(page, "Subtitles as SRT")
    assert file.suggested_filename == "talk.de.srt"
    assert file.path().read_text() == subtitles.srt(corrected)
    assert download(page, "SRT").path().read_text() == subtitles.srt(local.describe(video).events)
    assert copied(page, "transcript") == "\n".join(line.text for line in speech)
    page.get_by_role("searchbox").fill("giraffe")
    page.keyboard.press("Enter")
    expect(page.locator(".said").first).to_contain_text("A giraffe.")


def test_a_dropped_folder_outlasts_a_reload_and_its_window(page, serve, held, tmp_path):
    names = [f"card/day{day}/clip.webm" for day in range(1, 9)] + ["card/loop.gif"]
    for seed, name in enumerate([*names[:-1], "card/@eaDir/clip.webm"]):
        (tmp_path / name).parent.mkdir(parents=True)
        untrained.write_video(tmp_path / name, 1, seed=seed)
    first, last = (Image.new("RGB", (48, 48), colour) for colour in ("red", "blue"))
    first.save(tmp_path / names[-1], save_all=True, append_images=[last], duration=500)
    (tmp_path / "card/notes.txt").write_text("Filmed on Monday.")
    page.set_viewport_size({"width": 400, "height": 700})
    page.goto(address := serve())
    expect(page.locator("#limits")).to_contain_text("MB")
    files = {"items": [], "files": [str(tmp_path / "card")], "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)

    def drop_folder():
        for step in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": step, "x": 9, "y": 9, "data": files})

    page.route("**/api/videos?*", lambda route: None, times=1)
    page.mouse.click(1, 300)  # A browser lets only a page that was touched ask before it closes.
    with page.expect_request("**/api/videos?*"):
        drop_folder()
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("closed while videos were being added")
    assert asked == ["beforeunload"]
    drop_folder()
    expect(page.locator("#passed")).to_contain_text("card/@eaDir/clip.webm and card/notes.txt")
    reload(page)
    expect(page.locator("#queue li b")).to_have_text(names)
    expect(page.locator("#queue li").first).to_contain_text("Reading the video")

    other = page.context.new_page()
    other.set_viewport_size({"width": 400, "height": 700})
    other.goto(address)
    drop(page, ("late.webm", (tmp_path / "card/@eaDir/clip.webm").read_bytes()))
    expect(page.locator("#queue li").last.filter(has_text="late.webm")).to_be_in_viewport()
    expect(other.locator("#count")).to_contain_text("10 videos")
    expect(page.locator("#saved")).to_have_text("Saved in this browser.")
    page.close()
    held.release.set()
    expect(other.locator("#queue li[data-state=done]")).to_have_count(10)
    other.get_by_role("button", name=f"Remove {names[0]}").dblclick()
    expect(other.locator("#count")).to_have_text("9 videos")
    sheet = download(other, "Sheet as CSV").path().read_text("utf-8-sig")
    assert [row["video"] for row in csv.DictReader(io.StringIO(sheet))][:-1] == names[1:]


def test_an_earlier_release_s_store_opens_whole_and_is_analysed_again_under_the_caret(
    page, serve, searchable, speaking, held, video
):
    held.release.set()
    features = analyze(address := serve(), video, "speech=false")["features"]
    page.goto(f"{address}/healthz")
    content = base64.b64encode(video.read_bytes()).decode()
    page.evaluate(WRITE_STORE, [RELEASED, features | {"format_version": 1}, content])
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(address)
    box, sentence = (
        page.get_by_role("textbox", name="Title"),
        page.get_by_label("Sentence 1", exact=True),
    )
    expect(box).to_have_value("My title")
    expect(sentence).to_have_value("My sentence.")
    expect(page.get_by_label("Chapters, a line each")).to_have_value("0:00 My chapter")
    expect(page.locator("#result .spans .words")).to_have_text(["A Part"])
    expect(page.get_by_label("Seconds each")).to_have_value("4")
    expect(page.locator("#queue img")).to_have_count(1)
    expect(page.locator("video")).to_have_js_property("videoWidth", 48)
    page.get_by_role("searchbox").fill("a dog")
    page.keyboard.press("Enter")
    expect(page.locator("#matches .note").last).to_contain_text("old.webm: not searched in full")
    expect(page.locator(".stills li").first).to_contain_text("old.webm")

    held.release.clear()
    press(page, "Analyse again")
    expect(page.get_by_role("progressbar", name="of the analysis")).to_be_in_viewport()
    box.press("End")
    page.keyboard.type(" is")
    page.keyboard.press("ArrowLeft")
    held.release.set()
    expect(page.locator(".lines li")).to_have_count(20)
    page.keyboard.type("dea")
    expect(box).to_have_value("My title ideas")
    expect(sentence).to_have_value("My sentence.")

    alert = page.get_by_role("alert")
    page.context.set_offline(True)
    sentence.fill("A dog barks.")
    press(page, "Clip")
    expect(alert).to_contain_text("does not answer")
    expect(page.get_by_role("region", name="Paragraph")).to_contain_text("could not be checked")
    page.context.set_offline(False)
    expect(alert).to_be_empty()
    expect(page.get_by_role("region", name="Paragraph")).not_to_contain_text("could not be checked")

    cuts = []
    page.on("request", lambda request: "/api/clip" in request.url and cuts.append(request))
    with page.expect_download():
        page.get_by_role("button", name="Clip", exact=True).dblclick()
    assert len(cuts) == 1
    box.fill(" ")
    press(page, "Copy the title")
    expect(alert).to_contain_text("nothing to copy")
    sentence.fill("")
    press(page, "WebVTT")
    expect(alert).to_contain_text("old.vtt would be empty")


def test_html_is_the_same_view_in_a_file(
    page, vtg, bundle, speaking, local, video, tmp_path, monkeypatch
):
    chapters = (Chapter(0, "<i>Dough"), Chapter(20, "Oven"))
    monkeypatch.setattr(topics, "topic_chapters", lambda *_, **__: chapters)
    copy = shutil.copy(video, tmp_path / NAME)
    (tmp_path / "page.html").write_text(
        vtg("describe", copy, f"--model={bundle}", "--format=html").out, "ascii"
    )
    page.goto((tmp_path / "page.html").as_uri())
    expect(page).to_have_title(NAME)
    story, heard = local.describe(video), local.transcribe(video)
    expect(page.locator(".paragraph")).to_have_text(story.paragraph)
    expect(page.locator("img[src=x], b:text('bold'), i")).to_have_count(0)
    expect_cues(page, heard)
    names = page.get_by_role("region", name="Chapters").locator(".words")
    expect(names).to_have_text(["<i>Dough", "Oven"])
    page.get_by_role("region", name="Transcript").get_by_role("button", name="A zebra ate").click()
    expect(page.locator("video")).to_have_js_property("currentTime", 30)
    for card, ending, source in [
        ("Download", "\xe9.srt", story.events),
        ("Transcript", ".en.srt", heard),
    ]:
        with page.expect_download() as caught:
            page.get_by_role("region", name=card).get_by_role("link", name="SRT").click()
        assert caught.value.suggested_filename.endswith(ending)
        assert caught.value.path().read_text() == subtitles.srt(source)


def test_a_page_that_has_lost_its_video_asks_for_it(page, video, tmp_path, monkeypatch):
    monkeypatch.setattr(viewer, "_LARGEST_EMBEDDED", 0)
    text = viewer.standalone_page({"video": NAME, "duration": 4000}, video)
    (tmp_path / "page.html").write_text(text)
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator(".unplayable")).to_contain_text(f"in one folder with {NAME}")
    page.set_input_files("input[type=file]", video)
    expect(page.locator("video")).to_have_js_property("videoWidth", 48)
    shutil.copy(video, tmp_path / NAME)
    page.reload()
    expect(page.locator("video")).to_have_js_property("videoWidth", 48)


def test_features_get_a_page_with_no_player(page, vtg, bundle, local, tmp_path):
    np.save(tmp_path / "rows.npy", np.ones((1, 432)))
    (tmp_path / "features.json").write_text('{"rate": 1}')
    vtg("title", tmp_path / "rows.npy", f"--model={bundle}", "--format=html", f"--out={tmp_path}")
    page.goto((tmp_path / "rows.html").as_uri())
    expect(page.locator("h1")).to_have_text(local.title(tmp_path / "rows.npy").title)
    expect(page.locator(".curve")).to_be_visible()
    expect(page.locator("video")).to_have_count(0)
