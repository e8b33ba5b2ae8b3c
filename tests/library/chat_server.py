"""An OpenAI-compatible server on loopback, whose answers a test chooses."""

import contextlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

WORDS = {
    "title": "Paint Drying",
    "titles": ["A Wet Wall", "paint drying", "One Coat"],
    "caption": "Paint dries.",
    "tags": ["paint", "wall"],
    "description": "Paint dries. It takes a while.",
    "name": "Drying Slowly",
    "sentence": "The wall dries.",
    "summary": "It is about paint.",
}


def reply(text, finish_reason="stop"):
    message = {"role": "assistant", "content": text}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


def refusal(status, message):
    return status, {"error": {"message": message}}


def usual(request):
    return reply(json.dumps({key: WORDS[key] for key in request.keys}))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.headers.append(self.headers)
        self._send(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        parts = body["messages"][-1]["content"]
        *pictures, last = [{"text": parts}] if isinstance(parts, str) else parts
        request = SimpleNamespace(
            path=self.path,
            body=body,
            text=last["text"],
            content=json.loads(last["text"].splitlines()[2]),
            keys=re.findall(r'^"(\w+)": ', last["text"], re.MULTILINE),
            pictures=[each["image_url"]["url"] for each in pictures],
        )
        self.server.headers.append(self.headers)
        self.server.requests.append(request)
        self._send(*self.server.answer(request))

    def _send(self, status, body, headers=()):
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        kind = "text/html" if isinstance(body, str) else "application/json"
        with contextlib.suppress(OSError):  # The client may have stopped waiting.
            self.send_response(status)
            for header in [("Content-Type", kind), ("Retry-After-Ms", "1"), *headers]:
                self.send_header(*header)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def running():
    """Has `url`, the `requests` and their `headers`, and `models` and `answer` to set."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.headers, server.models, server.answer = [], [], ["big"], usual
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
