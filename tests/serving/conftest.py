"""Tiny exports, a stand-in for TF-Serving, and the web service on a thread."""

import contextlib
import socket
import tempfile
import threading
import time
import zlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import uvicorn

import vtg_tf
from tests.serving import untrained
from vtg_tf.analysis.topics import encoder
from vtg_tf.inference import session
from vtg_tf.speech.recognizer import Recognizer
from vtg_tf.speech.transcript import Line, Transcript, Word
from vtg_tf.video.media.sound import media_duration
from vtg_tf.web.app import create_app
from vtg_tf.web.settings import Settings


@pytest.fixture(scope="session")
def _loaded():
    return {}


@pytest.fixture(scope="module", autouse=True)
def _load_each_export_once(_loaded):
    """A load and its first call take seconds, and nothing changes a model once it is loaded."""

    def load_once(folder, *, load=session.Session):
        graph = Path(folder, "saved_model.pb").resolve()
        if (key := (graph, graph.stat().st_mtime_ns)) not in _loaded:
            _loaded[key] = load(folder)
        return _loaded[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(session, "Session", load_once)
        yield


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    return untrained.bundle(tmp_path_factory.mktemp("bundle"))


@pytest.fixture(scope="session")
def early_export(tmp_path_factory):
    return untrained.write_early_export(tmp_path_factory.mktemp("early") / "3")


@pytest.fixture(scope="session")
def local(bundle):
    return vtg_tf.load(bundle, cache=False)


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    return untrained.write_video(tmp_path_factory.mktemp("videos") / "clip.webm", 41)


@pytest.fixture(scope="session")
def other_video(tmp_path_factory):
    return untrained.write_video(tmp_path_factory.mktemp("videos") / "other.webm", 12, seed=1)


@pytest.fixture
def searchable(local, other_video, monkeypatch):
    """Gives `local` a text tower, by which every text means the 8th second of `other_video`."""
    row = local.observe(other_video)["title"].rows[7]
    tower = SimpleNamespace(once=lambda text: row / np.linalg.norm(row))
    monkeypatch.setitem(vars(local.source), "_text_tower", tower)
    for module in ("vtg_tf.model", "vtg_tf.web.routes.kept", "vtg_tf.web.payloads.features"):
        monkeypatch.setattr(f"{module}.DEFAULT_BACKBONE", "pixels")


@pytest.fixture
def speaking(monkeypatch):
    """Stands in for Whisper and the sentence encoder. Every file says `lines`, one each 2 s."""
    lines = [f"We knead the dough, round {number}." for number in range(20)]
    lines[1], lines[15] = (
        "Mind the <i>oven</i> & its door.",
        "A zebra ate the loaf, and then the tin too.",
    )
    state = SimpleNamespace(lines=lines, languages=[])

    def transcribe(self, path, *, on_progress=None):
        state.languages.append(self._language)
        if on_progress:
            on_progress(0.5)
        duration, speech = media_duration(path), []
        for number, text in enumerate(state.lines[: int(duration // 2)]):
            edges = np.linspace(2 * number, 2 * number + 2, len(text.split()) + 1).round(2).tolist()
            words = map(Word, edges, edges[1:], (f" {word}" for word in text.split()))
            speech.append(Line(edges[0], edges[-1], text, tuple(words)))
        language = self._language or "en"
        return Transcript(video=str(path), duration=duration, language=language, speech=(*speech,))

    def embed(texts):
        vectors = np.zeros((len(texts), encoder.WIDTH), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            vector[[zlib.crc32(word.encode()) % encoder.WIDTH for word in text.split()]] = 1
        return encoder.unit(vectors)

    monkeypatch.setattr(Recognizer, "transcribe", transcribe)
    monkeypatch.setattr(encoder, "embed", embed)
    return state


@pytest.fixture(scope="session")
def running_server(bundle):
    from tests.serving.model_server import Loaded, ModelServer

    server = ModelServer()
    yield server, {folder.name: Loaded(folder / "1") for folder in bundle.iterdir()}
    server.stop()


@pytest.fixture
def model_server(running_server):
    server, models = running_server
    server.reset(models)
    yield server
    server.released.set()


@pytest.fixture
def closed_port():
    """A port that is ours, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait


@pytest.fixture
def uploads(tmp_path, monkeypatch):
    """Lists the uploads that are on disk."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return lambda: list(tmp_path.glob("vtg-upload-*"))


@pytest.fixture
def serve(local, uploads, wait_until):
    """Starts the service and returns its address. Afterwards, no upload may be left."""
    with contextlib.ExitStack() as stack:

        def start(model=local, **settings):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            app = create_app(model, Settings(**settings))
            config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1)
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return f"http://127.0.0.1:{listener.getsockname()[1]}"

        yield start
        wait_until(lambda: not uploads())


@pytest.fixture
def held(local, monkeypatch):
    """Makes `local` stop at 40% of every video, until `release` is set."""
    state = threading.Event()
    state.release, state.abandoned, observe = threading.Event(), threading.Event(), local.observe

    def slowly(video, *, on_progress=lambda share: None, **options):
        state.set()
        try:
            while not state.release.wait(0.01):
                on_progress(0.4)
        except Exception:
            state.abandoned.set()
            raise
        return observe(video, on_progress=on_progress, **options)

    monkeypatch.setattr(local, "observe", slowly)
    yield state
    state.release.set()
