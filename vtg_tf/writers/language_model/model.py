"""Finding a language model's files, and loading it when it is first asked to read."""

import functools
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from vtg_tf import quantized
from vtg_tf.errors import InputError, VtgError, unknown_name
from vtg_tf.io import files
from vtg_tf.io.downloads import Download
from vtg_tf.video.backbones.checkpoint import Checkpoint
from vtg_tf.writers.language_model import networks
from vtg_tf.writers.language_model.chat import Chat
from vtg_tf.writers.language_model.context import Context
from vtg_tf.writers.language_model.tree import ROOT, Tree

_FILES = _CONFIG, _TOKENIZER, _WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
_LOADING = threading.Lock()


def _download(name: str, megabytes: int, revision: str, *digests: str) -> Download:
    sha256 = dict(zip(_FILES, digests, strict=True))
    return Download(f"HuggingFaceTB/{name}", revision, sha256, megabytes, "writer_model")


DEFAULT = _download(
    "SmolVLM2-500M-Video-Instruct",
    2034,
    "4cde9d208e19519c36917aa170fffc7e381aa0ad",
    "ea6bc1237e96247f6258de3e202e2e62b93d6f386dc47e7b36b5588bf3a15e17",
    "5ece781dc8d2b2f3e2f289ca0ae50b17cfc27dd27bfe7971bb8241e0b964331a",
    "b9bfd456c9472c0acd5719d6e514c4b859891af205ee1a736552fd3497b8b0c3",
)
_LARGER = _download(
    "SmolLM2-1.7B-Instruct",
    3425,
    "31b70e2e869a7173562077fd711b654946d38674",
    "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea",
    "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
)

_Source = Download | Path


class LanguageModel:
    """Is cheap to make. Nothing is downloaded or loaded before `read`, `sees` or `is_plain`.

    Args:
        model: A name, or a folder with a SmolVLM or a SmolLM2 as transformers saves it.

    Attributes:
        name: What results call it.
        fingerprint: Tells it from any other.
    """

    def __init__(self, model: files.StrPath | None = None) -> None:
        self._source = source = _look_up(str(model)) if model else DEFAULT
        self.name = Path(source.repository if isinstance(source, Download) else source).name
        self.fingerprint = _fingerprint(source)

    @property
    def sees(self) -> bool:
        """Whether it takes pictures."""
        return bool(_sizes(self._source, self.fingerprint).image)

    def is_plain(self, word: str) -> bool:
        """Whether `word` is common in lower case, which a name or a number is not."""
        tokens = _chat(self._source, self.fingerprint).text(f" {word.lower()}")
        return word.isalpha() and len(tokens) == 1

    def read(self, text: str, images: Sequence[Image.Image] = ()) -> Context:
        """`images` and then `text`, to ask about. A model that does not see passes over images."""
        with _LOADING:
            sizes = _sizes(self._source, self.fingerprint)
            llama = _session(self._source, self.fingerprint, networks.write_llama)
            chat = _chat(self._source, self.fingerprint)
        tree = Tree(llama, sizes)
        node = tree.add(ROOT, chat.opening())
        for image in images if sizes.image else ():
            with _LOADING:
                tower = _session(self._source, self.fingerprint, networks.write_tower)
            square = image.convert("RGB").resize((sizes.image,) * 2, Image.Resampling.LANCZOS)
            [embeddings] = tower(picture=np.asarray(square))
            before, replaced, after = chat.picture(len(embeddings))
            node = tree.add(tree.add(tree.add(node, before), replaced, embeddings), after)
        space = " " if sizes.image and text and not images else ""
        return Context(tree, tree.add(node, chat.text(space + text)), chat)


def _look_up(name: str) -> _Source:
    for known in (DEFAULT, _LARGER):
        if name.lower() in (known.repository.lower(), Path(known.repository).name.lower()):
            return known
    if not (folder := Path(name).expanduser()).is_dir():
        names = [Path(known.repository).name for known in (DEFAULT, _LARGER)]
        raise unknown_name("writer's model or folder", name, names)
    if missing := [each for each in _FILES if not (folder / each).is_file()]:
        raise InputError(f"{folder}: not a whole language model. It lacks {', '.join(missing)}.")
    return folder.resolve()


def _fingerprint(source: _Source) -> str:
    if isinstance(source, Download):
        return f"{source.repository}@{source.revision}"
    found = [(source / name).stat() for name in _FILES]
    return repr([str(source), *((each.st_size, each.st_mtime_ns) for each in found)])


def _path(source: _Source, name: str) -> Path:
    return source / name if isinstance(source, Path) else source.path(name)


@functools.lru_cache(maxsize=1)
def _sizes(source: _Source, fingerprint: str) -> networks.Sizes:
    config = files.read_json(path := _path(source, _CONFIG))
    try:
        if config.get("text_config", config)["model_type"] == "llama":
            return networks.Sizes.of(config)
        cause = "it is no Llama"
    except (KeyError, AttributeError) as error:
        cause = f"it lacks {error}"
    raise VtgError(f"{path}: not the config of a SmolVLM or a SmolLM2: {cause}.")


@functools.lru_cache(maxsize=1)
def _chat(source: _Source, fingerprint: str) -> Chat:
    path, sees = _path(source, _TOKENIZER), bool(_sizes(source, fingerprint).image)
    try:
        (chat := Chat(path, sees=sees)).opening()
        chat.request("", "")
    except Exception as error:  # The tokenizer raises no narrower kind.
        raise VtgError(f"{path}: not a SmolVLM's or a SmolLM2's tokenizer ({error}).") from error
    return chat


@functools.lru_cache(maxsize=2)
def _session(
    source: _Source,
    fingerprint: str,
    write: Callable[[quantized.Graph, Checkpoint, networks.Sizes], None],
) -> quantized.Session:
    name = f"writer-{write.__name__.removeprefix('write_')}"
    return quantized.session(
        (name, [fingerprint, networks.VERSION]),
        lambda graph: write(
            graph, Checkpoint(_path(source, _WEIGHTS)), _sizes(source, fingerprint)
        ),
    )
