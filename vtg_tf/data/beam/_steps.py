"""What a worker does with one batch. Each step may run twice, and answers in JSON's types."""

import dataclasses
import functools
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from vtg_tf.data import records
from vtg_tf.data.beam.paths import copy_file, with_copy
from vtg_tf.data.plan import Measures
from vtg_tf.data.writer import moments, shard_name
from vtg_tf.errors import InputError
from vtg_tf.io import files
from vtg_tf.video.extract import Extractor
from vtg_tf.video.extract_folder import extract_videos
from vtg_tf.video.features.row_times import stretched
from vtg_tf.video.features.store import FeatureStore, open_features


@dataclasses.dataclass
class Extract:
    """Writes the features of some videos. Answers with the fields of an `ExtractSummary`."""

    out: Path
    extractor: Extractor

    def __call__(self, videos: Sequence[tuple[str, Path]]) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as copies:
            readable = {name: with_copy(video, Path(copies, name)) for name, video in videos}
            return dataclasses.asdict(extract_videos(readable, self.out, self.extractor))


@dataclasses.dataclass
class _OnFeatures:
    features: Path
    rate: float | None

    @functools.cached_property
    def store(self) -> FeatureStore:
        return open_features(self.features, rate=self.rate)


class Measure(_OnFeatures):
    """Checks some videos' features. Answers with the `Measures` of each, or with its fault."""

    def __call__(self, names: Sequence[str]) -> dict[str, Measures | str]:
        found: dict[str, Measures | str] = {}
        for name in names:
            try:
                found[name] = Measures.of(self.store[name], self.store.duration(name))
            except InputError as error:
                found[name] = str(error)
        return found


@dataclasses.dataclass(frozen=True)
class Shard:
    """A run of one split's videos, from the index `first`.

    `names` has each one's features, and `num_rows` the number of rows that it is stored with.
    """

    split: str
    first: int
    names: dict[str, str]
    num_rows: dict[str, int] = dataclasses.field(default_factory=dict)

    @property
    def file_name(self) -> str:
        return shard_name(self.split, self.first)


@dataclasses.dataclass
class WriteShard(_OnFeatures):
    """Writes one shard to `folder`. Answers with the `moments` of its rows."""

    folder: Path

    def __call__(self, shard: Shard) -> list[list[float]]:
        sums = []
        with tempfile.TemporaryDirectory() as scratch:
            local = Path(scratch, shard.file_name)
            with tf.io.TFRecordWriter(str(local)) as writer:
                for index, (video, name) in enumerate(shard.names.items(), shard.first):
                    rows = stretched(self.store[name], shard.num_rows[video])
                    writer.write(records.serialize(video, index, rows))
                    sums.append(moments(rows))
            with files.atomic(self.folder / shard.file_name) as target:
                copy_file(local, target)
        return np.sum(sums, axis=0).tolist()
