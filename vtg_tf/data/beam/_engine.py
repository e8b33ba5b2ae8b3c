"""The driver: it cuts the work into batches, and makes the decisions that span them."""

import itertools
import struct
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from apache_beam.io.filesystems import FileSystems

from vtg_tf.data.annotation import SPLITS
from vtg_tf.data.beam._steps import Extract, Measure, Shard, WriteShard
from vtg_tf.data.beam.pipeline import parse_options, run_step, scratch_folder
from vtg_tf.data.dataset import Dataset, Video
from vtg_tf.data.engine import Engine
from vtg_tf.data.plan import Measures, Plan
from vtg_tf.data.writer import DatasetWriter, shard_name
from vtg_tf.errors import InputError
from vtg_tf.io.files import StrPath
from vtg_tf.io.names import as_path
from vtg_tf.video.extract import Extractor
from vtg_tf.video.extract_folder import ExtractSummary, open_folder
from vtg_tf.video.features.store import FeatureStore

_T = TypeVar("_T")
_VIDEOS_A_BATCH, _ARRAYS_A_BATCH = 8, 128


class BeamEngine(Engine):
    """Writes the same files as `Engine`, with Beam's workers. Paths may come from `locate`.

    Args:
        options: For Beam, such as `["--runner=DataflowRunner", "--project=mine"]`.
    """

    def __init__(self, options: Sequence[str] = ()) -> None:
        self._options = parse_options(options)
        FileSystems.set_options(self._options)  # The driver reads and writes buckets too.

    def extract(
        self, videos: Mapping[str, StrPath], out: StrPath, extractor: Extractor
    ) -> ExtractSummary:
        """Runs one pipeline."""
        folder, extractor = open_folder(out := as_path(out), extractor)
        folder.create()
        batches = _batched([(name, as_path(x)) for name, x in videos.items()], _VIDEOS_A_BATCH)
        summary = ExtractSummary()
        for part in run_step(Extract(out, extractor), batches, options=self._options, near=out):
            summary.done += part["done"]
            summary.reused += part["reused"]
            summary.failed |= part["failed"]
        return summary

    def write(self, plan: Plan, store: FeatureStore, out: Path) -> Dataset:
        """Runs one pipeline to find and number the usable videos, and another to write them."""
        shards = self._shards(plan, store.spec.rate, out)
        with scratch_folder(out) as scratch:
            step = WriteShard(plan.features, store.spec.rate, scratch)
            sums = run_step(step, [shard for shard, _ in shards], options=self._options, near=out)
            writer = DatasetWriter(scratch)
            for (shard, videos), moments in zip(shards, sums, strict=True):
                stored = _records(scratch / shard.file_name)
                writer.adopt(shard.split, videos, stored, np.array(moments))
            for file in list(scratch.iterdir()):  # From a worker that died, and was replaced.
                if file.name.startswith("."):
                    file.unlink()
            writer.publish(
                out, backbone=plan.backbone, rate=plan.rate, preprocessing=plan.preprocessing
            )
        return Dataset(out)

    def _shards(self, plan: Plan, rate: float | None, out: Path) -> list[tuple[Shard, list[Video]]]:
        batches = _batched(list(plan.names.values()), _ARRAYS_A_BATCH)
        answers = run_step(Measure(plan.features, rate), batches, options=self._options, near=out)
        measured = {name: value for answer in answers for name, value in answer.items()}

        def measure(name: str) -> Measures:
            if isinstance(found := measured[name], str):
                raise InputError(found)
            return Measures(*found)

        groups: dict[str, tuple[Shard, list[Video]]] = {}
        indices = {split: itertools.count() for split in SPLITS}
        for split, video in plan.videos(measure):
            index = next(indices[split])
            shard, videos = groups.setdefault(
                shard_name(split, index), (Shard(split, index, {}), [])
            )
            shard.names[video.id] = plan.names[video.id]
            shard.num_rows[video.id] = video.num_rows
            videos.append(video)
        return list(groups.values())


def _batched(items: list[_T], size: int) -> list[list[_T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _records(shard: Path) -> Iterator[bytes]:
    """Streams a TFRecord file, since Beam's reader works only inside a pipeline.

    Each record has its length and a checksum before it, and another checksum after it.
    """
    with shard.open("rb") as file:
        while header := file.read(12):
            yield file.read(struct.unpack("<QI", header)[0])
            file.read(4)
