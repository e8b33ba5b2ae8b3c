"""The `vtg` program: finds the command, parses its flags, and turns errors into exit codes."""

import importlib
import io
import logging
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from absl import flags

import vtg_tf
from vtg_tf.cli.encoding_flag import chosen_encoding
from vtg_tf.errors import UsageError, VtgError, unknown_name
from vtg_tf.io.progress import log

COMMANDS = {
    "title": "write a title for each video, and find its highlight",
    "describe": "tell each video's events as a paragraph, or as subtitles",
    "transcribe": "write what is said in each video, as text or subtitles",
    "analyze": "write a sheet of titles, tags, paragraphs and chapters",
    "find": "list the moments that match a text",
    "apply": "carry a sheet to the files beside each video, and to its name",
    "download": "fetch the default models, for a machine that will be offline",
    "serve": "serve a web page and an HTTP API",
    "extract": "turn videos into feature files",
    "prepare": "turn annotations and videos, or features, into a dataset",
    "train": "train, score and export a variant",
    "table": "train a paper's whole table of variants, and print it",
    "evaluate": "score a run on a split of a dataset",
    "export": "write a run's SavedModel",
    "smoke": "check a live server against the model on disk",
    "score": "score any system's sentences against references",
    "compare": "print a table of runs, with confidence intervals",
    "study": "run a blind side-by-side study with human raters",
}
_HELP_FLAGS = {"-h", "-help", "--help"}
_INTERRUPTED = 130
# A word with a byte that is not UTF-8, as Python spells one that comes from the system.
_UNDECODED = re.compile(r"""[^\s"']{0,200}[\udc80-\udcff][^\s"']{0,200}""")


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command line, without the program's name, and returns the exit code."""
    _log_plainly()
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        return _dispatch(words)
    except VtgError as error:
        log.error("error: %s", error)
        return error.exit_code
    except BrokenPipeError:  # The reader, such as `head`, has all it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        log.error("error: %s%s.", place, error.strerror or error)
        return 1
    except (TypeError, UnicodeError) as error:  # How TensorFlow and other libraries refuse one.
        if not (name := _name_not_in_utf8(error, words)):
            raise
        log.error("error: %s: this name is not UTF-8, which is needed here. Rename it.", name)
        return 1
    except KeyboardInterrupt:
        log.error("Interrupted.")
        return _INTERRUPTED


def _dispatch(argv: list[str]) -> int:
    if not argv:
        raise UsageError(f"Name a command.\n\n{_overview()}")
    name, *rest = argv
    if name in {*_HELP_FLAGS, "help"}:
        print(_overview())
        return 0
    if name == "--version":
        print(f"vtg-tf {vtg_tf.__version__}")
        return 0
    if name not in COMMANDS:
        raise unknown_name("command", name, COMMANDS)

    command = importlib.import_module(f"vtg_tf.cli.{name}")
    options = flags.FlagValues()
    command.define_flags(options)
    if _HELP_FLAGS.intersection(rest):
        print(f"{command.__doc__}\nFlags:\n{_flag_help(options)}")
        return 0
    try:
        arguments = options([name, *rest])[1:]
    except flags.UnrecognizedFlagError as error:
        raise unknown_name("flag", f"--{error.flagname}", (f"--{f}" for f in options)) from error
    except flags.Error as error:
        raise UsageError(f"{error} See `vtg {name} --help`.") from error
    with chosen_encoding(options):
        return command.run(options, arguments)


def _name_not_in_utf8(error: Exception, words: list[str]) -> str | None:
    refused = [error.object] if isinstance(error, UnicodeEncodeError) else []
    for text in [*refused, *words, str(Path.cwd())]:
        if found := _UNDECODED.search(text):
            return os.fsencode(found[0]).decode(errors="backslashreplace")
    return None


def _overview() -> str:
    lines = "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items())
    return f"Usage: vtg COMMAND [flags]\n\n{lines}\n\n`vtg COMMAND --help` lists a command's flags."


def _flag_help(options: flags.FlagValues) -> str:
    lines = []
    for name in options:
        flag = options[name]
        default = "" if flag.default in (None, []) else f" (default: {flag.default})"
        text = flags.text_wrap(f"{flag.help}{default}", length=96, indent=" " * 6)
        lines.append(f"  --{name}\n{text}")
    return "\n".join(lines)


def _log_plainly() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # For a terminal that lacks some letter.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Descriptor 2 is held back while TensorFlow starts, and progress should still show.
    if sys.__stderr__ and sys.stderr is sys.__stderr__:
        sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.__stderr__.encoding, "backslashreplace")
    log.handlers = [logging.StreamHandler(sys.stderr)]
    log.setLevel(logging.INFO)
    log.propagate = False
