"""Where released modules and names are now. Nothing is imported until an old path is asked for.

An old path gives the very module that took its place, so there is one copy of every class.
"""

import functools
import importlib
import importlib.abc
import importlib.machinery
import inspect
import pkgutil
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

_ROOT = "vtg_tf."

MODULES = {
    "metrics.bootstrap": "evaluation.bootstrap",
    "metrics.comparison": "evaluation.comparison",
    "metrics.predictions": "evaluation.predictions",
    "metrics.protocols": "evaluation.protocols",
    "metrics.references": "evaluation.references",
    "metrics.report": "evaluation.report",
    "metrics.run_results": "evaluation.run_results",
    "metrics.systems": "evaluation.systems",
    "models.bidirectional": "models.layers.bidirectional",
    "models.highlight_detector": "models.titles.detector",
    "models.packing": "models.layers.packing",
    "models.paragraphs.phrasebook": "models.concepts.ngrams",
    "models.pooling": "models.layers.pooling",
    "models.s2vt": "models.titles.s2vt",
    "models.soft_attention": "models.titles.soft_attention",
    "models.titler": "models.titles.titler",
    "models.titles.fluency": "models.concepts.ngrams",
    "models.windows": "models.titles.windows",
    "serving.answers": "inference.answers",
    "serving.bundle": "export.bundle",
    "serving.candidates": "inference.candidates",
    "serving.card": "export.card",
    "serving.checks": "export.checks",
    "serving.export": "export.saved_model",
    "serving.export_backbone": "export.backbone",
    "serving.frames": "inference.frames",
    "serving.graphs": "export.graphs",
    "serving.grpc_api": "inference.remote.grpc_api",
    "serving.highlights": "inference.highlights",
    "serving.inputs": "inference.inputs",
    "serving.json_tensors": "inference.remote.json_tensors",
    "serving.local": "inference.local",
    "serving.media": "inference.media",
    "serving.model": "inference.model",
    "serving.moments": "inference.moments",
    "serving.predictor": "inference.predictor",
    "serving.publish": "export.publish",
    "serving.ready_made": "export.ready_made",
    "serving.remote": "inference.remote.predictor",
    "serving.rest_api": "inference.remote.rest_api",
    "serving.results": "inference.results",
    "serving.server": "inference.remote.server",
    "serving.signatures": "export.signatures",
    "serving.smoke": "inference.smoke",
    "serving.transport": "inference.remote.transport",
    "training.board": "training.engine.board",
    "training.catalogue": "training.config.catalogue",
    "training.checkpoints": "training.engine.checkpoints",
    "training.cluster": "training.engine.cluster",
    "training.decoder": "training.config.decoder",
    "training.fit": "training.engine.fit",
    "training.interrupts": "training.engine.interrupts",
    "training.job": "training.runs.job",
    "training.optimizer": "training.engine.optimizer",
    "training.origin": "training.runs.origin",
    "training.overrides": "training.config.overrides",
    "training.paragraphs.bench": "training.paragraphs.context",
    "training.paragraphs.captioning": "training.paragraphs.captioner",
    "training.paragraphs.inputs": "training.paragraphs.data",
    "training.paragraphs.localizing": "training.paragraphs.localizer",
    "training.paragraphs.passes": "training.paragraphs.inference",
    "training.paragraphs.selecting": "training.paragraphs.selector",
    "training.paragraphs.self_critical": "training.paragraphs.scst",
    "training.reinforce": "training.engine.reinforce",
    "training.resolve": "training.config.resolve",
    "training.resuming": "training.runs.resuming",
    "training.run": "training.runs.run",
    "training.sources": "training.runs.sources",
    "training.stages": "training.runs.stages",
    "training.streams": "training.engine.streams",
    "training.tables": "training.config.tables",
    "training.titles.augmenting": "training.titles.augmentation",
    "training.titles.captioning": "training.titles.captioner",
    "training.titles.detecting": "training.titles.detector",
    "training.titles.finishing": "training.titles.build",
    "training.titles.inputs": "training.titles.data",
    "training.titles.passes": "training.titles.inference",
    "training.titles.phrases": "training.concepts.phrases",
    "training.titles.picking": "training.titles.windows",
    "training.titles.samples": "training.titles.summaries",
    "training.titles.scoring": "training.titles.evaluation",
    "training.titles.self_critical": "training.titles.scst",
    "training.titles.validating": "training.titles.validation",
    "training.trainer": "training.engine.trainer",
    "training.transfer": "training.runs.transfer",
    "training.weights": "training.engine.weights",
    "training.yaml_text": "training.config.yaml_text",
    "video.container": "video.media.container",
    "video.cutting": "video.media.cutting",
    "video.decoding": "video.media.decoding",
    "video.feature_files": "video.features.files",
    "video.feature_streams": "video.features.streams",
    "video.feature_tables": "video.features.tables",
    "video.folder": "video.features.folder",
    "video.row_times": "video.features.row_times",
    "video.sources": "video.features.sources",
    "video.thumbnail": "video.media.thumbnail",
    "video.timeline": "video.media.timeline",
    "video.views": "video.media.views",
    "web.bodies": "web.payloads.bodies",
    "web.cuts": "web.routes.cuts",
    "web.features": "web.payloads.features",
    "web.library": "web.routes.library",
    "web.receiving": "web.routes.receiving",
    "web.schemas": "web.payloads.schemas",
    "web.tf_serving": "web.routes.tf_serving",
    "web.videos": "web.routes.videos",
}
"""A released module to the one that holds its code."""

_DISSOLVED = ("serving",)  # Packages whose modules have all moved.

NAMES = {
    "serving.frames:sample_pictures": "export.signatures:sample_pictures",
    "training.config:deciding": "training.config.base:hashed_settings",
    "training.paragraphs.bench:Bench": "training.paragraphs.context:StageContext",
    "training.titles.passes:Passes": "training.titles.inference:TitlerInference",
    **{
        f"training.config:{name}": f"training.config.base:{name}"
        for name in (
            *("Config", "DecodingConfig", "RuntimeConfig", "SamplingConfig", "Schedule"),
            *("added", "without_schedules"),
        )
    },
}
"""A released name that its module no longer has, to the present one."""

_FORMER_WORDS = {"context": "bench", "indices": "places", "inference": "passes"}
_REWORDED = (
    *("training.reinforce", "training.streams", "training.titles.augmenting"),
    *("training.titles.captioning", "training.titles.detecting", "training.titles.picking"),
    *("training.titles.self_critical", "training.paragraphs.captioning"),
    *("training.paragraphs.inputs", "training.paragraphs.localizing"),
    *("training.paragraphs.selecting", "training.paragraphs.self_critical"),
    *("training.titles.samples", "training.titles.scoring"),
)
"""The released modules whose parameters and fields had `_FORMER_WORDS` as their names."""


def install() -> None:
    """Makes the old paths importable."""
    sys.meta_path.append(_OldPaths())


def former_names(package: str) -> Callable[[str], Any]:
    """The `__getattr__` of a package that was released as a module."""

    def find(name: str) -> Any:
        if not (home := NAMES.get(f"{package.removeprefix(_ROOT)}:{name}")):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return pkgutil.resolve_name(_ROOT + home)

    return find


class _OldPaths(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, *_: Any, **__: Any) -> importlib.machinery.ModuleSpec | None:
        old = name.removeprefix(_ROOT)
        if not name.startswith(_ROOT) or old not in (*MODULES, *_DISSOLVED):
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=old in _DISSOLVED)

    def exec_module(self, module: ModuleType) -> None:
        if (old := module.__name__.removeprefix(_ROOT)) in _DISSOLVED:
            return
        home = sys.modules[module.__name__] = importlib.import_module(_ROOT + MODULES[old])
        for former, present in NAMES.items():
            if former.startswith(f"{old}:"):
                setattr(home, former.partition(":")[2], pkgutil.resolve_name(_ROOT + present))
        if old.startswith(("training.titles.", "training.paragraphs.")) or old in _REWORDED:
            _accept_former_words()


@functools.cache
def _accept_former_words() -> None:
    """Done for all of `_REWORDED` at once, since each hands out the others' objects."""
    for old in _REWORDED:
        module = importlib.import_module(_ROOT + MODULES[old])
        own = (x for x in vars(module).values() if getattr(x, "__module__", "") == module.__name__)
        for owner in (module, *filter(inspect.isclass, own)):
            for name, value in inspect.getmembers(owner, inspect.isfunction):
                is_own = value.__module__ == module.__name__ or name == "__new__"
                if is_own and _FORMER_WORDS.keys() & inspect.signature(value).parameters:
                    setattr(owner, name, _with_former_words(value))
            for field in _FORMER_WORDS.keys() & getattr(owner, "_fields", ()):
                setattr(owner, _FORMER_WORDS[field], getattr(owner, field))


def _with_former_words(function: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(function)
    present = {_FORMER_WORDS[name]: name for name in signature.parameters if name in _FORMER_WORDS}

    @functools.wraps(function)
    def either(*values: Any, **named: Any) -> Any:
        return function(*values, **{present.get(key, key): value for key, value in named.items()})

    former = [p.replace(name=_FORMER_WORDS.get(n, n)) for n, p in signature.parameters.items()]
    vars(either)["__signature__"] = signature.replace(parameters=former)
    return either
