"""Lists what users' programs can rely on: Python names, flags, config keys and routes.

    python -m tests.compatibility.surface

adds the present ones to surface.txt. It never removes a line. The file holds every name of the
first release. Of later releases it holds only the names that a public `__all__` offers.
"""

import ast
import importlib
import inspect
import pkgutil
from pathlib import Path

from absl import flags

import vtg_tf
from vtg_tf.cli.main import COMMANDS
from vtg_tf.inference.model import Model
from vtg_tf.training.config import catalogue
from vtg_tf.training.config.overrides import flatten
from vtg_tf.training.config.resolve import default_config
from vtg_tf.web.app import create_app
from vtg_tf.web.settings import Settings

PINNED = Path(__file__).with_name("surface.txt")


def parameters(member):
    """A function's parameters, with * before the keyword-only and ? after the optional ones."""
    for inner in ("fget", "func", "__func__"):  # Properties, and class and static methods.
        member = getattr(member, inner, member)
    if not inspect.isfunction(inspect.unwrap(member)):
        return []
    return [
        "*" * (p.kind is p.KEYWORD_ONLY) + name + "?" * (p.default is not p.empty)
        for name, p in inspect.signature(member).parameters.items()
        if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
    ]


def parameters_now(name):
    """Those of a dotted Python name, wherever it has moved to. None if it is gone."""
    path, _, last = name.rpartition(".")
    try:
        owner = pkgutil.resolve_name(path)
        if not inspect.isclass(owner):
            return parameters(getattr(owner, last))
        if any(last in inspect.get_annotations(base) for base in owner.__mro__):
            return []
        return parameters(inspect.getattr_static(owner, last))
    except (AttributeError, ImportError):
        return None


def public_names():
    """The names in the `__all__` of each public module, and the members of those classes."""
    root = Path(vtg_tf.__file__).parent
    for path in root.rglob("*.py"):
        module = ".".join(path.relative_to(root.parent).with_suffix("").parts)
        module = module.removesuffix(".__init__")
        if "._" in module or "\n__all__ = " not in path.read_text("utf-8"):
            continue
        for name in importlib.import_module(module).__all__:
            yield f"{module}.{name}"
            found = pkgutil.resolve_name(f"{module}:{name}")
            if inspect.isclass(found) and found.__module__.startswith("vtg_tf."):
                yield from (f"{module}.{name}.{member}" for member in own_members(found))


def own_members(kind):
    """The public fields and methods that a class's own source gives it."""
    for node in ast.parse(inspect.getsource(kind)).body[0].body:
        name = getattr(node, "name", None) or getattr(getattr(node, "target", None), "id", "_")
        if not name.startswith("_") or name in ("__init__", "__call__"):
            yield name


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
    names = (" ".join([name, *parameters_now(name)]) for name in public_names())
    return sorted({*names, *settings(), *routes()})


def still_holds(pinned, now):
    """Whether every call that the `pinned` parameters allowed is allowed by those of `now`."""
    old, new = ({p.strip("*?"): p for p in parameters} for parameters in (pinned, now))
    places = [[n for n, p in each.items() if not p.startswith("*")] for each in (old, new)]
    needed = [{n for n, p in each.items() if not p.endswith("?")} for each in (old, new)]
    keeps_places = places[1][: len(places[0])] == places[0]
    return old.keys() <= new.keys() and keeps_places and needed[1] <= needed[0]


if __name__ == "__main__":
    before = PINNED.read_text().splitlines() if PINNED.exists() else []
    PINNED.write_text("".join(f"{line}\n" for line in sorted({*before, *present()})))
