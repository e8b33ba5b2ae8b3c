"""Installs the last commit as a user would: in a new venv, with its stock pip and no lock.

For each Python it runs the README's first lines in a new clone, then puts a wheel and a git URL
in that copy's place, and titles a video from outside the checkout with each. It needs 5 GB of disk.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_PURE_PYTHON_SOURCES = {"promise", "seqeval"}  # They have no wheel, and compile nothing.
_SHIPPED = ["vtg_tf/**/*", "configs/**/*", "saved_models/**/*.md", "saved_models/[pt]*/**/*"]
_NEVER_SHIPPED = {"BUILD", "__pycache__", "recipes", ".DS_Store"}
_RESOLVE_SECONDS = 1200
_START_SECONDS = 300


def readme_lines() -> list[str]:
    """The commands of the README's first block."""
    block = (ROOT / "README.md").read_text("utf-8").split("```sh\n")[1].partition("```")[0]
    return [re.sub(r"\s+#.*", "", line) for line in block.splitlines()]


def build_wheel(pip: Path, checkout: Path, out: Path) -> Path:
    """Builds the wheel, and checks that it holds all the code, configs and models, and no more."""
    _run([pip, "wheel", "--quiet", "--no-deps", "--wheel-dir", out, checkout], out)
    wheel = next(out.glob("*.whl"))
    with zipfile.ZipFile(wheel) as archive:
        held = {name.removeprefix("vtg_tf/") for name in archive.namelist() if "-info/" not in name}
    wanted = {
        file.relative_to(checkout).as_posix().removeprefix("vtg_tf/")
        for pattern in _SHIPPED
        for file in checkout.glob(pattern)
        if file.is_file() and _NEVER_SHIPPED.isdisjoint(file.relative_to(checkout).parts)
    }
    if held != wanted:
        sys.exit(f"The wheel lacks {sorted(wanted - held)} and adds {sorted(held - wanted)}.")
    print(f"The wheel holds {len(held)} files in {wheel.stat().st_size / 1e6:.0f} MB.")
    return wheel


def resolve(python: str, scratch: Path) -> None:
    """Checks the checkout's wheel, and that pip finds packages for it with nothing to compile."""
    _run([python, "-m", "venv", "venv"], scratch)
    pip = scratch / "venv/bin/pip"
    wheel = build_wheel(pip, ROOT, scratch)
    flags = ["--quiet", "--dry-run", "--ignore-installed", "--report=report.json"]
    _run([pip, "install", *flags, wheel], scratch, timeout=_RESOLVE_SECONDS)
    report = json.loads((scratch / "report.json").read_bytes())
    urls = {each["metadata"]["name"]: each["download_info"]["url"] for each in report["install"]}
    if sources := {name for name in urls if not urls[name].endswith(".whl")} - _PURE_PYTHON_SOURCES:
        sys.exit(f"pip would build {', '.join(sorted(sources))} from source.")
    print(f"pip {report['pip_version']} resolves {len(urls)} packages.")


def install(python: str, scratch: Path, video: Path) -> None:
    """Installs from a clone, a wheel and a git URL in turn, and uses each."""
    clone, shims, outside = scratch / "clone", scratch / "bin", scratch / "outside"
    venv, path = clone / ".venv", os.environ["PATH"]
    _run(["git", "clone", "--quiet", ROOT, clone], scratch)
    shims.mkdir()
    (shims / "python3").write_text(f'#!/bin/sh\nexec {shlex.quote(python)} "$@"\n')
    (shims / "python3").chmod(0o755)
    lines = [line for line in readme_lines() if not line.startswith("vtg serve")]
    script = "\n".join(f"{line} || exit" for line in lines)
    _run(["bash", "-c", script], clone, path=f"{shims}:{path}")

    outside.mkdir()
    copy = Path(shutil.copy(video, outside))
    pip, vtg = venv / "bin/pip", venv / "bin/vtg"
    _run([pip, "check"], outside)
    _serve(vtg, outside)
    for source in (build_wheel(pip, clone, scratch), f"git+{clone.as_uri()}"):
        _run([pip, "uninstall", "--quiet", "--yes", "vtg-tf"], outside)
        _run([pip, "install", "--quiet", source], outside)
        call = [str(vtg), "title", copy.name, "--format=json", "--nocache"]
        answer = subprocess.check_output(call, cwd=outside)
        if not (title := json.loads(answer).get("title")):
            sys.exit(f"{source} gives no title: {answer!r}")
        print(f"{copy.name}: {title}")
    size = sum(file.lstat().st_size for file in venv.rglob("*"))
    print(f"{python}: {len(list(venv.glob('lib/*/*/*.dist-info')))} packages, {size / 1e9:.1f} GB.")


def _serve(vtg: Path, folder: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + _START_SECONDS
    with subprocess.Popen([vtg, "serve", f"--port={port}"], cwd=folder) as server:
        try:
            while server.poll() is None and time.monotonic() < deadline:
                try:
                    direct.open(f"http://127.0.0.1:{port}/", timeout=10).close()
                except OSError:
                    time.sleep(1)
                else:
                    return
        finally:
            server.terminate()
    sys.exit("`vtg serve` gives no page.")


def _run(
    command: list[str | Path], folder: Path, *, path: str = "", timeout: float | None = None
) -> None:
    words = list(map(str, command))
    print("+", shlex.join(words), flush=True)
    variables = os.environ | ({"PATH": path} if path else {})
    subprocess.run(words, cwd=folder, env=variables, timeout=timeout, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*", default=["python3.11", "python3.12"])
    parser.add_argument("--video", type=Path, default=ROOT / "examples/fireworks.mp4")
    parser.add_argument("--resolve", action="store_true", help="only resolve, and install nothing")
    options = parser.parse_args()
    os.environ.pop("PYTHONPATH", None)
    try:
        for name in options.pythons:
            python = str(Path(shutil.which(name) or sys.exit(f"{name}: not found.")).absolute())
            with tempfile.TemporaryDirectory(prefix="vtg-install-") as scratch:
                if options.resolve:
                    resolve(python, Path(scratch))
                else:
                    install(python, Path(scratch), options.video)
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
