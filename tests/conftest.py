"""Fixtures that every test folder shares."""

import gc
import os
import shutil
import uuid
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import pytest
from playwright.sync_api import sync_playwright

from vtg_tf.cli.main import main

gc.set_threshold(200_000, 30, 100)  # Tracing makes millions of objects, and few are garbage.
hypothesis.settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50
)
hypothesis.settings.load_profile("seeded")


def pytest_unconfigure():
    gc.freeze()  # Or Python would spend seconds collecting TensorFlow's graphs as it exits.


@pytest.fixture(scope="session")
def shared_data():
    """The folder of research data: $VTG_SHARED_DATA, or ../shared/data beside the checkout."""
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("VTG_SHARED_DATA", beside))
    if not folder.is_dir():
        pytest.skip("needs the research data, which is not part of the repository")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _no_real_cache(tmp_path_factory):
    """Fixtures that outlast a test keep their features here, and not in the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VTG_FEATURE_CACHE", str(tmp_path_factory.mktemp("features")))
        patch.delenv("VTG_FEATURE_CACHE_GB", raising=False)
        yield tmp_path_factory.mktemp("caches")


@pytest.fixture(autouse=True)
def feature_cache(_no_real_cache, monkeypatch):
    """Each test's own. The folder is made when something is first kept."""
    folder = _no_real_cache / uuid.uuid4().hex
    monkeypatch.setenv("VTG_FEATURE_CACHE", str(folder))
    return folder


@pytest.fixture
def vtg(capsys):
    """Runs a command line through the real `main`. Returns its `code`, `out` and `err`."""

    def run(*argv):
        capsys.readouterr()
        code = main([str(word) for word in argv])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
