"""Models that tell a video's colours and need no TensorFlow, behind the real commands."""

import contextlib
from types import SimpleNamespace

import pytest

from tests.library import colours


@pytest.fixture(autouse=True)
def work(monkeypatch, tmp_path):
    """Counts the rows that go through the backbone. Commands run in a folder of their own."""
    monkeypatch.chdir(tmp_path)
    counts = SimpleNamespace(rows=0, titles=0)
    colours.install(monkeypatch.setattr, counts)
    return counts


@pytest.fixture
def footage(tmp_path):
    """Three videos of 4 s."""
    with contextlib.chdir(tmp_path):
        for name in ("blue", "green", "red"):
            colours.write_video(f"footage/{name}.mp4", [name] * 4)
    return "footage"
