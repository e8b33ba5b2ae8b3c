"""Lists what users' programs can rely on: Python names, flags, config keys and routes.

    python -m tests.compatibility.surface

adds the present ones to surface.txt. It never removes a line. The file holds every name of the
first release, and of later ones the names that an `__all__` offers.
"""

import ast
import importlib
import pkgutil
import re
from pathlib import Path

from absl import flags

import vtg_tf
from vtg_tf.cli.main import COMMANDS
from vtg_tf.serving.model import Model
from vtg_tf.training import catalogue
from vtg_tf.training.overrides import flatten
from vtg_tf.training.resolve import default_config
from vtg_tf.web.app import create_app
from vtg_tf.web.settings import Settings

PINNED = Path(__file__).with_name("surface.txt")


def definitions(body, prefix):
    """A function's line names its parameters, with ? after those that may be left out."""
    for node in body:
        name = getattr(node, "name", None) or getattr(getattr(node, "target", None), "id", "_")
        if name.startswith("_") and name not in ("__init__", "__call__"):
            continue
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            given = node.args
            needed = len(given.args) - len(given.defaults)
            by_place = [a.arg + "?" * (n >= needed) for n, a in enumerate(given.args)]
            pairs = zip(given.kwonlyargs, given.kw_defaults, strict=True)
            by_name = [f"*{a.arg}{'?' * (default is not None)}" for a, default in pairs]
            yield " ".join([f"{prefix}.{name}", *by_place, *by_name])
        else:
            yield f"{prefix}.{name}"
            yield from definitions(getattr(node, "body", ()), f"{prefix}.{name}")


def modules():
    root = Path(vtg_tf.__file__).parent
    for path in root.rglob("*.py"):
        parts = path.relative_to(root.parent).with_suffix("").parts
        parts = parts[:-1] if parts[-1] == "__init__" else parts
        if not any(part.startswith("_") for part in parts):
            yield ".".join(parts), path.read_text("utf-8")


def listed_names(text):
    listed = re.search(r"^__all__ = (\[.*?\])", text, re.M | re.S)
    return {*ast.literal_eval(listed[1])} if listed else set()


def python_names():
    for module, text in modules():
        body = ast.parse(text).body
        yield from definitions(body, module)
        imported = listed_names(text) - {getattr(node, "name", "") for node in body}
        yield from (f"{module}.{name}" for name in imported)


def settings():
    for command in COMMANDS:
        options = flags.FlagValues()
        importlib.import_module(f"vtg_tf.cli.{command}").define_flags(options)
        yield from (f"flag:{command}:--{name}" for name in options)
    for task in ("titles", "paragraphs"):
        yield from (f"key:{task}:{key}" for key, _ in flatten(default_config(task).as_dict()))
    for kind in ("variant", "preset", "captioner"):
        yield from (f"{kind}:{name}" for name in catalogue.names(kind))


def routes():
    for path, methods in create_app(Model([]), Settings()).openapi()["paths"].items():
        yield from (f"route:{method.upper()}:{path}" for method in methods)


def present():
    return sorted({*python_names(), *settings(), *routes()})


def offered(lines):
    """Those of `present`'s `lines` that are no Python name, or that lie under an `__all__`."""
    homes = set()
    for module, text in modules():
        for name in listed_names(text):
            found = pkgutil.resolve_name(f"{module}:{name}")
            homes |= {f"{module}.{name}.", f"{getattr(found, '__module__', module)}.{name}."}
    return [x for x in lines if ":" in x or f"{x.split()[0]}.".startswith(tuple(homes))]


def still_holds(pinned, now):
    """Whether every call that the `pinned` parameters allowed is allowed by those of `now`."""
    old, new = ({p.strip("*?"): p for p in parameters} for parameters in (pinned, now))
    places = [[n for n, p in each.items() if not p.startswith("*")] for each in (old, new)]
    needed = [{n for n, p in each.items() if not p.endswith("?")} for each in (old, new)]
    keeps_places = places[1][: len(places[0])] == places[0]
    return old.keys() <= new.keys() and keeps_places and needed[1] <= needed[0]


if __name__ == "__main__":
    before = PINNED.read_text().splitlines() if PINNED.exists() else []
    PINNED.write_text("".join(f"{line}\n" for line in sorted({*before, *offered(present())})))
