"""Starts the Java programs that pycocoevalcap ships, the same way under any locale."""

import importlib.util
import re
import shutil
from pathlib import Path

from vtg_tf.errors import VtgError

PATIENCE_SECONDS = 300.0

_OPTIONS = (
    "-Duser.language=en",  # METEOR cannot read its own numbers under a decimal comma.
    "-Duser.country=US",
    "-Dfile.encoding=UTF-8",
    "-Dstdout.encoding=UTF-8",
    "-XX:-UsePerfData",
)
# Everything that Java or Python may take for the end of a line, and what UTF-8 cannot hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class JavaError(VtgError):
    """Java is absent, failed or went silent. Scores that do not need it are still good."""


def command(*arguments: str | Path) -> list[str]:
    """The command line that runs Java with `arguments`."""
    java = shutil.which("java")
    if java is None:
        raise JavaError("Java is not installed (no `java` on the PATH)")
    return [java, *_OPTIONS, *map(str, arguments)]


def jar(name: str) -> Path:
    """The path of a jar inside pycocoevalcap, found without importing it."""
    spec = importlib.util.find_spec("pycocoevalcap")
    for folder in (spec and spec.submodule_search_locations) or ():
        if (path := Path(folder, name).absolute()).is_file():
            return path
    raise JavaError(f"pycocoevalcap's {name} is not installed")


def one_line(text: str) -> str:
    """`text` with spaces for line breaks and control characters."""
    return _UNSAFE.sub(" ", text)


def failure(program: str, stderr: bytes) -> JavaError:
    """The error for a program that stopped, with the gist of what it said."""
    lines = stderr.decode(errors="replace").splitlines()
    gist = [line for line in lines if line.strip() and not line.startswith(("\t", "Picked up"))]
    return JavaError(f"{program} failed ({' '.join(gist[-2:])[:300] or 'Java gave no reason'})")
