import http.client
import json
import urllib.parse


def request(address, path, *, body=None, headers=()):
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(address).netloc, timeout=30)
    method, content = ("GET", None) if body is None else ("PUT", json.dumps(body))
    connection.request(method, path, content, {"Content-Type": "application/json", **dict(headers)})
    response = connection.getresponse()
    response.content = response.read()
    connection.close()
    return response


def test_the_server_is_local_and_names_no_system(create, serve, videos):
    address = serve(create().folder)
    assert address.startswith("http://127.0.0.1:")
    assert request(address, "/api/trials/0?rater=r", body={"quality": 1}).status == 204
    for path in ("/", "/study.js", "/api/trials?rater=r", "/videos/0"):
        response = request(address, path)
        assert response.status == 200
        assert b"system-" not in response.content + response.headers.as_bytes()
    for path in ("/study.json", "/../design.py", "/videos/4", "/videos/-1", "/docs"):
        assert request(address, path).status == 404
    assert request(address, "/", headers={"Host": "elsewhere.example"}).status == 403

    part = request(address, "/videos/1", headers={"Range": "bytes=10-19"})
    assert (part.status, part.content) == (206, (videos / "clip1.webm").read_bytes()[10:20])


def test_only_sound_answers_are_stored(vtg, create, serve):
    folder = create().folder
    address = serve(folder)
    for body in ({"quality": 2}, {"quality": -1}, {"quality": True}, {"other": 0}, [0]):
        assert request(address, "/api/trials/0?rater=r", body=body).status == 422
    assert request(address, "/api/trials/4?rater=r", body={"quality": 0}).status == 404
    assert request(address, "/api/trials/0?rater=%20", body={"quality": 0}).status == 422
    assert not (folder / "answers").exists()

    assert request(address, "/api/trials/0?rater=../../x", body={"quality": 0}).status == 204
    [stored] = (folder / "answers").iterdir()
    stored.write_text("{")
    assert request(address, "/api/trials/1?rater=../../x", body={"quality": 0}).status == 500
    assert stored.read_text() == "{"

    taken = vtg("study", "serve", folder, "--port", urllib.parse.urlsplit(address).port)
    assert taken.code == 1
    assert "Cannot listen" in taken.err
