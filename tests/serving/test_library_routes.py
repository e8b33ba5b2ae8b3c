"""The routes that search, cut and write up videos, over HTTP on loopback."""

import base64
import io
import json
import socket
import threading
from urllib.parse import urlencode

import openpyxl
import pytest
import urllib3
from PIL import Image

import vtg_tf
from vtg_tf.analysis.video import Video
from vtg_tf.inference.remote.server import Server
from vtg_tf.library.sheet import sheet_bytes
from vtg_tf.render import subtitles
from vtg_tf.video.media.thumbnail import frame_jpeg
from vtg_tf.video.media.timeline import scan
from vtg_tf.web.routes import cuts
from vtg_tf.web.settings import Settings


def post(url, **options):
    return urllib3.request("POST", url, retries=False, timeout=300, **options)


def analyze(address, video, query=""):
    url = f"{address}/api/analyze?features=true&name={video.name}&{query}"
    return post(url, body=video.read_bytes()).json()


def refused(response, status, cause):
    return response.status == status and cause in response.json()["error"]


@pytest.mark.parametrize("remote", [False, True])
def test_a_second_service_finds_highlights_from_the_features_alone(
    serve, model_server, local, video, remote
):
    model = vtg_tf.load(server=Server(model_server.addresses["grpc"])) if remote else local
    first, second = serve(model), serve(model)
    found = analyze(first, video, "candidates=3&highlights=2&highlight_seconds=4&thumbnail=true")
    title = local.title(video, candidates=3, highlights=2, highlight_seconds=4)
    assert found["candidates"] == list(title.candidates)
    assert [(x["start"], x["title"]) for x in found["highlights"]] == [
        (x.start, x.title) for x in title.highlights
    ]
    assert Image.open(io.BytesIO(base64.b64decode(found["thumbnail"]))).format == "JPEG"
    again = post(f"{second}/api/highlights", json=found | {"count": 2, "seconds": 4}).json()
    assert again == {"highlights": found["highlights"]}
    abilities = urllib3.request("GET", f"{second}/api/abilities").json()
    assert (abilities["tasks"], abilities["can_search"]) == (["title", "paragraph"], False)
    assert refused(post(f"{second}/api/find", json={"text": "a", "videos": []}), 404, "no text")


def test_a_search_sees_only_the_videos_that_it_sends(serve, searchable, local, video, other_video):
    address = serve()
    mine, theirs = analyze(address, video), analyze(address, other_video)

    def find(*videos, text="a dog"):
        return post(f"{address}/api/find", json={"text": text, "top": 3, "videos": videos})

    moments = local.search("a dog", [local.observe(x, name=x.name) for x in (video, other_video)])
    assert find(mine, theirs).json()["moments"] == [x.as_dict() for x in moments.moments[:3]]
    assert {each["video"] for each in find(mine).json()["moments"]} == {video.name}
    assert find(mine | {"video": "a\0"}).json()["moments"][0]["video"] == "a\0"
    assert refused(find(mine, text=" ?"), 400, "words")
    theirs["features"]["format_version"] = 1
    old = find(mine, theirs).json()
    assert (old["sparse"], old["moments"][0]["video"]) == ([], other_video.name)  # It is short.
    mine["features"]["format_version"] = 1
    old = find(mine, theirs).json()
    assert (old["sparse"], "may be missed" in old["warning"]) == ([video.name], True)
    theirs["features"]["format_version"] = 3
    assert find(mine, theirs).json()["skipped"] == [other_video.name]
    assert refused(post(f"{address}/api/highlights", json=theirs), 409, "Analyse it again")
    for data, cause in [
        (b"abc", "whole rows"),
        (bytes(4 * 432), "do not last 41 s"),
        (b"\xff" * 4 * 432 * 41, "NaN"),
    ]:
        mine["features"]["rows"][0]["data"] = base64.b64encode(data).decode()
        assert refused(find(mine), 400, cause)


def test_a_long_video_is_answered_first_and_then_read_in_full_for_its_features(
    serve, local, video, monkeypatch
):
    exact_rows, observe, shown = (
        local.observe(video)["title"].rows,
        local.observe,
        threading.Event(),
    )

    def fast(path, *, exact, **options):
        videos = observe(path, **options)
        if exact:
            assert shown.wait(30)
            return videos
        rough = Video("clip", exact_rows[[0] * 41], 41, read_exactly=lambda: exact_rows)
        return dict.fromkeys(videos, rough)

    monkeypatch.setattr(local, "observe", fast)
    url, headers = f"{serve()}/api/analyze?features=true", {"Accept": "application/x-ndjson"}
    response = post(url, body=video.read_bytes(), headers=headers, preload_content=False)
    lines = map(json.loads, response)
    preview = next(line["preview"] for line in lines if "preview" in line)
    shown.set()
    result = list(lines)[-1]["result"]
    data = base64.b64decode(result.pop("features")["rows"][0]["data"])
    assert (result, data) == (preview, exact_rows.tobytes())


def test_features_obey_the_limit_on_length(serve, searchable, video):
    found, strict = analyze(serve(), video), serve(max_minutes=0.5)
    assert refused(post(f"{strict}/api/highlights", json=found), 413, "0.7 minutes")
    assert refused(post(f"{strict}/api/find", json={"text": "a", "videos": [found]}), 413, "0.7 m")


def test_answers_go_back_in_as_subtitles_and_as_the_shells_sheet(serve, local, video):
    address = serve()
    found, analysis = analyze(address, video), local.analysis(local.observe(video, name=video.name))
    assert post(f"{address}/api/subtitles", json=found).json()["subtitles"] == found["subtitles"]
    failure = {"video": "=bad", "error": "Not a video."}
    for form in ("csv", "jsonl"):
        sheet = post(f"{address}/api/sheet?format={form}", json={"videos": [found, failure]})
        assert sheet.data == sheet_bytes([analysis.as_dict(), failure], form)
    book = post(f"{address}/api/sheet?format=xlsx", json={"videos": [failure]}).data
    cell = openpyxl.load_workbook(io.BytesIO(book)).active["A2"]
    assert (cell.value, cell.data_type) == ("=bad", "s")

    events = [{"start": 0, "end": 99, "sentence": "A <b>\n\n--> B"}]
    laid_out = post(f"{address}/api/subtitles", json={"duration": 9, "events": events}).json()
    assert laid_out["subtitles"]["vtt"].endswith("\nA &lt;b&gt; --&gt; B\n\n")
    assert laid_out["chapter_warnings"] == subtitles.warnings([], 9, "chapters")


def test_cuts_come_as_files_with_harmless_names(serve, video, tmp_path):
    address, name = serve(), '../a"; b\r\n\xe9.webm'
    query = {"name": name, "start": 39, "end": 50, "height": 24}
    clip = post(f"{address}/api/clip?{urlencode(query)}", body=video.read_bytes())
    assert clip.headers["Content-Disposition"] == (
        "attachment; filename=\"a__ b___.clip.mp4\"; filename*=UTF-8''a_%3B%20b__%C3%A9.clip.mp4"
    )
    (tmp_path / "clip").write_bytes(clip.data)
    assert scan(tmp_path / "clip").duration == 2

    url, lines = f"{address}/api/reel?span=5-6.5&span=1-2", {"Accept": "application/x-ndjson"}
    *pieces, last = map(
        json.loads, post(url, body=video.read_bytes(), headers=lines).data.split(b"\n")[:-1]
    )
    size = (tmp_path / "reel").write_bytes(
        b"".join(base64.b64decode(x.get("data", "")) for x in pieces)
    )
    assert last == {"result": {"name": "video.reel.mp4", "type": "video/mp4", "bytes": size}}
    assert scan(tmp_path / "reel").duration == 2.5
    picture = post(f"{address}/api/thumbnail?start=3&end=9&still=4.5", body=video.read_bytes())
    assert Image.open(io.BytesIO(picture.data)).size == (48, 48)
    frame = post(f"{address}/api/thumbnail?at=7.2", body=video.read_bytes())
    assert frame.data == frame_jpeg(video, 7.2) != picture.data
    for least in ("clip?end=0.01", "clip?start=40.99", "reel?span=0.49-0.5&span=7-7.01"):
        assert post(f"{address}/api/{least}", body=video.read_bytes()).status == 200


def test_a_bad_request_gets_its_cause(serve, video, monkeypatch):
    address = serve(max_minutes=1, max_upload_mb=4)
    monkeypatch.setattr(Settings, "max_made_mb", 1e-6)
    for path, status, cause in [
        ("analyze?candidates=999", 400, "candidates: "),
        ("analyze?highlight_seconds=0.01", 400, "0.1 seconds or more"),
        ("clip?start=nan", 400, "start: "),
        ("clip?start=5&end=5", 400, "must be after the start"),
        ("clip?start=41", 400, "it lasts 41 s"),
        ("clip?end=1e-9", 400, "0.01 s or more"),
        ("clip?start=40.99999", 400, "0.01 s or more"),
        ("reel?span=1-2&span=3-3.000001", 400, "0.01 s or more"),
        ("clip", 413, "the result would be over the limit"),
        ("reel", 400, "span: "),
        ("reel?span=3", 400, "START-END"),
        ("reel?span=0-41&span=0-41", 413, "1.4 minutes"),
        ("thumbnail?end=3&still=4", 400, "still: 4 s"),
        ("thumbnail?still=x", 400, "still: "),
        ("sheet?format=pdf", 400, "format: "),
        ("sheet", 400, "Invalid JSON"),
    ]:
        assert refused(post(f"{address}/api/{path}", body=video.read_bytes()), status, cause), path
    wordy = {"start": 0, "end": 9, "sentence": "a" * 1000}
    event = '{"duration": 9, "events": [{"start": %s, "end": 20, "sentence": "A"}]}'
    for path, body, status, cause in [
        ("clip?name=a.txt", "text", 422, "a.txt: not a video"),
        ("subtitles", event % "NaN", 400, "events.0.start: "),
        ("subtitles", event % 21, 400, "before it starts"),
        ("subtitles", event % 10, 400, "after the video's end"),
        (
            "subtitles",
            json.dumps({"duration": 9, "events": [wordy] * 101}),
            400,
            "characters in all",
        ),
        ("sheet", "[" + "0," * 2 * 10**6, 413, "2,000,000 values"),
        ("highlights", "{}", 400, "features: Field required"),
        ("find", "[" * 10**5, 400, "Invalid JSON"),
        ("find", " " * 5 * 2**20, 413, "4 MB"),
    ]:
        assert refused(post(f"{address}/api/{path}", body=body), status, cause), path


def test_an_edit_does_not_wait_for_videos(serve, held, video):
    address = serve(workers=1, queue=0)
    (slow := threading.Thread(target=analyze, args=(address, video))).start()
    assert held.wait(30)
    assert post(f"{address}/api/subtitles", json={"duration": 9, "events": []}).status == 200
    held.release.set()
    slow.join()


def test_a_client_that_never_reads_its_clip_loses_its_place(
    serve, video, uploads, wait_until, monkeypatch
):
    made = threading.Event()

    def save_large(video, span, clip, **options):
        clip.write_bytes(bytes(2**25))  # More than the system's buffers hold.
        made.set()

    monkeypatch.setattr(cuts, "save_clip", save_large)
    port, body = int(serve(stall_seconds=1).rpartition(":")[2]), video.read_bytes()
    with socket.create_connection(("127.0.0.1", port)) as client:
        head = f"POST /api/clip HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        client.sendall(head.encode() + body)
        assert made.wait(30)
        wait_until(lambda: not uploads())
