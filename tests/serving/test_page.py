"""The page, served and as a file, in a real browser."""

import html
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from vtg_tf.render import subtitles, viewer

NAME = '<img src=x onerror="alert(1)"> caf\xe9.webm'
expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser):
    """Afterwards, it must have had no error, and have asked for nothing from outside."""
    page, errors, urls = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.close()
    assert not errors
    assert all(url.startswith(("http://127.0.0.1:", "blob:", "data:", "file:")) for url in urls)


def drop(page, data, name=NAME):
    transfer = page.evaluate_handle(
        """([bytes, name]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        [list(data), name],
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": transfer})


def check_story(page, story):
    expect(page.locator(".paragraph")).to_have_text(story.paragraph)
    assert "<" in story.paragraph
    expect(page.locator("img, .paragraph *")).to_have_count(0)
    expect(page.locator("video")).to_have_js_property("videoWidth", 48)
    expect(page.locator("track")).to_have_js_property("readyState", 2)
    cues = "track => [...track.track.cues].map(cue => cue.getCueAsHTML().textContent)"
    shown = page.locator("track").evaluate(cues)
    blocks = subtitles.vtt(story.events).split("\n\n")[1:-1]
    assert shown
    assert shown == [html.unescape(block.partition("\n")[2]) for block in blocks]
    notes = [f"\u26a0 {text}" for text in subtitles.warnings(story.events, story.duration, "vtt")]
    expect(page.locator(".subtitle-warning")).to_have_text(notes)
    page.get_by_role("button", name="Event 3,").click()
    expect(page.locator("video")).to_have_js_property("currentTime", story.events[2].start)
    expect(page.locator(".events .now")).to_contain_text(story.events[2].sentence)
    with page.expect_download() as download:
        page.get_by_role("link", name="SRT").click()
    assert download.value.suggested_filename.endswith(".srt")
    assert download.value.path().read_text() == subtitles.srt(story.events)


def test_a_dropped_video_shows_progress_and_then_its_result(page, serve, held, local, video):
    page.goto(serve())
    drop(page, video.read_bytes())
    expect(page.get_by_role("status")).to_have_text("Reading the video")
    expect(page.get_by_role("progressbar")).to_have_js_property("value", 0.4)
    expect(page.locator("#name")).to_have_text(NAME)
    held.release.set()
    title = local.title(video)
    expect(page.get_by_role("heading", level=1)).to_have_text(title.title)
    expect(page.locator(".result header")).to_contain_text(NAME)
    assert len(page.locator("polyline").get_attribute("points").split()) == len(title.curve) + 2
    check_story(page, local.describe(video))
    page.get_by_role("button", name="Highlight").click()
    expect(page.locator("video")).to_have_js_property("currentTime", title.highlight[0])


def test_it_works_by_keyboard_on_a_phone_with_a_token(page, serve, local, video):
    def tab_to(target):
        for _ in range(30):
            if target.evaluate("node => node === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {target}")

    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(serve(token="secret"))
    expect(page.get_by_label("Access token")).to_be_visible()
    tab_to(page.get_by_label("Access token"))
    page.keyboard.type("secret")
    tab_to(page.get_by_role("button", name="Choose a video"))
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Enter")
    chooser.value.set_files({"name": "x" * 200, "mimeType": "", "buffer": video.read_bytes()})
    expect(page.locator(".result h1")).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    expect(page.locator("video")).to_have_js_property("videoWidth", 48)
    tab_to(page.get_by_role("slider", name="Position"))
    page.keyboard.press("End")
    expect(page.locator("video")).to_have_js_property("currentTime", 41)
    tab_to(page.get_by_role("button", name="Event 2,"))
    page.keyboard.press("Enter")
    start = local.describe(video).events[1].start
    expect(page.locator("video")).to_have_js_property("currentTime", start)


def test_refusals_are_shown_and_work_can_be_cancelled(page, serve, held, video):
    page.goto(serve(max_upload_mb=0.1))
    expect(page.locator("#limits")).to_contain_text("0.1 MB")
    drop(page, b"some text")
    expect(page.get_by_role("alert")).to_contain_text(f"{NAME}: not a video")
    page.set_input_files("#file", {"name": "big", "mimeType": "", "buffer": bytes(200_000)})
    expect(page.get_by_role("alert")).to_contain_text("over the limit of 0.1 MB")
    drop(page, video.read_bytes())
    expect(page.get_by_role("status")).to_have_text("Reading the video")
    page.get_by_role("button", name="Cancel").click()
    assert held.abandoned.wait(30)
    page.get_by_role("link", name="API").click()
    expect(page.get_by_role("heading", name="POST /api/analyze")).to_be_visible()
    expect(page.get_by_role("heading", name="Error", exact=True)).to_be_visible()


@pytest.mark.parametrize("embedded", [True, False])
def test_html_is_the_same_view_in_a_file(
    page, vtg, bundle, local, video, tmp_path, monkeypatch, embedded
):
    if not embedded:
        monkeypatch.setattr(viewer, "_LARGEST_EMBEDDED", 0)
    copy = shutil.copy(video, tmp_path / NAME)
    done = vtg("describe", copy, f"--model={bundle}", "--format=html")
    assert (done.code, ";base64," in done.out) == (0, embedded)
    (tmp_path / "page.html").write_text(done.out, "ascii")
    page.goto((tmp_path / "page.html").as_uri())
    expect(page).to_have_title(NAME)
    check_story(page, local.describe(video))


def test_features_get_a_page_with_no_player(page, vtg, bundle, local, tmp_path):
    np.save(tmp_path / "rows.npy", np.ones((1, 432)))
    vtg("title", tmp_path / "rows.npy", f"--model={bundle}", "--format=html", f"--out={tmp_path}")
    page.goto((tmp_path / "rows.html").as_uri())
    expect(page.locator("h1")).to_have_text(local.title(tmp_path / "rows.npy").title)
    expect(page.locator(".curve")).to_be_visible()
    expect(page.locator("video")).to_have_count(0)
