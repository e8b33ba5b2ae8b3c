"""`vtg serve --sheet` searches an analysed library, and shows only that library's videos."""

import io
import socket
import threading
from pathlib import Path
from urllib.parse import urlencode

import pytest
import urllib3
import uvicorn
from PIL import Image
from playwright.sync_api import expect

import vtg_tf
from tests.library.colours import write_video
from vtg_tf.web.app import create_app
from vtg_tf.web.settings import Settings


@pytest.fixture
def address(vtg, footage):
    write_video("footage/<b>red.mp4", ["blue", "red", "red", "blue"])
    Path("footage/red.mp4").unlink()
    vtg("analyze", footage, "--out=s.csv")
    app = create_app(vtg_tf.load(cache=False), Settings(sheet="s.csv", token="key"))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


def test_the_routes_give_the_commands_moments_and_no_other_file(address):
    def post(route, token="key", **query):
        url, headers = f"{address}/api/library/{route}", {"Authorization": f"Bearer {token}"}
        return urllib3.request("POST", f"{url}?{urlencode(query)}", headers=headers, retries=False)

    [moment] = post("find", text="red", top=1).json()["moments"]
    assert moment == vtg_tf.load().find("red", "s.csv").moments[0].as_dict()
    frame = Image.open(io.BytesIO(post("frame", video=moment["video"], at=2).data))
    assert frame.getpixel((9, 9))[0] > 80
    assert post("find", "wrong", text="red").status == 401 and post("find", text="?").status == 400
    assert post("clip", video=moment["video"], start=9, end=12).status == 400
    write_video("footage/other.mp4", ["red"])
    write_video("footage/blue.mp4", ["red"])
    for video in ("footage/other.mp4", "footage/blue.mp4", "s.csv", "a\0", ""):
        assert post("clip", video=video, start=0, end=1).status == 404


def test_the_page_lists_the_librarys_moments_and_plays_one(address, browser):
    with browser.new_page() as page:
        page.goto(address)
        page.fill("#token", "key")
        page.press("#token", "Enter")
        page.fill("#query", "red")
        page.press("#query", "Enter")
        page.get_by_role("button", name="of footage/<b>red.mp4").first.click()
        expect(page.locator(".library-clip")).to_have_js_property("duration", 2, timeout=30_000)


def test_a_sheet_with_no_index_is_refused_at_the_start():
    with pytest.raises(vtg_tf.InputError, match=r"s\.csv: it has no index"):
        create_app(vtg_tf.load(), Settings(sheet="s.csv"))
