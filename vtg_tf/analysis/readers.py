"""Giving each network a reader of the features that it takes."""

import collections
import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import cast

from vtg_tf.analysis import media, subject
from vtg_tf.analysis.inputs import Entry, InputReader
from vtg_tf.analysis.listening import Listener
from vtg_tf.analysis.media import VideoInputs
from vtg_tf.analysis.networks import row_interest
from vtg_tf.analysis.stored import Stored
from vtg_tf.export.card import ModelCard
from vtg_tf.inference.predictor import Predictor, Source
from vtg_tf.io import runtime
from vtg_tf.results import Failure
from vtg_tf.video import sparse
from vtg_tf.video.backbones import DEFAULT_BACKBONE
from vtg_tf.video.backbones.network import Network
from vtg_tf.video.cache import FeatureCache
from vtg_tf.video.preprocessing import Preprocessing


@dataclasses.dataclass(frozen=True, kw_only=True)
class Readers:
    """How a user wants videos to be read. `vtg_tf.load` explains the settings."""

    source: Source
    listener: Listener
    cache: FeatureCache | None
    crop_bars: bool | None
    tone_map: bool | None
    exact: bool
    motion: bool
    feature_rate: float | None
    every_row: bool = False

    def fingerprint(self, card: ModelCard) -> str:
        """Changes when a video would give that model other rows, or another subject."""
        fast_path = None if self._is_exact(card) else sparse.VERSION
        return repr(
            [self._preprocessing(card), fast_path, self.feature_rate, self.motion, subject.VERSION]
        )

    def of(
        self, models: Sequence[Predictor], *, listens: bool = False
    ) -> list[tuple[InputReader, list[str]]]:
        """A reader for each kind of features, and the tasks whose models take that kind.

        `listens` says that each video's transcript will be wanted. The first reader begins it.
        """
        kinds = collections.defaultdict(list)
        for model in models:
            card = model.card
            kinds[card.backbone, card.rate, card.width, self._preprocessing(card)].append(model)
        return [
            (self._reader(alike[0].card, alike, listens and not n), [x.card.task for x in alike])
            for n, alike in enumerate(kinds.values())
        ]

    @contextlib.contextmanager
    def entries(self, inputs: VideoInputs | Sequence[Entry]) -> Iterator[list[Entry]]:
        """The videos that `inputs` stand for, unread. A stream's copy lasts until the end."""
        [(reader, _), *_] = self.of(self.source.predictors())
        found: list[Entry] = []
        with contextlib.ExitStack() as stack:
            for each in media.listed(cast(VideoInputs, inputs)):
                if isinstance(each, Stored | Failure):
                    found.append(each)
                else:
                    found += reader.entries(stack.enter_context(media.opened(each)))
            self.listener.check_count(len(found))
            yield found

    def for_search(self, card: ModelCard) -> InputReader:
        """A search must see every row, and runs no model."""
        return dataclasses.replace(self, every_row=True)._reader(card, [], False)

    def _reader(self, card: ModelCard, models: Sequence[Predictor], listens: bool) -> InputReader:
        """A titler among `models` guides the fine pass."""
        titler = next((model for model in models if model.card.task == "title"), None)
        preprocessing = self._preprocessing(card)
        return InputReader(
            card,
            feature_rate=self.feature_rate,
            listener=self.listener,
            listens_ahead=listens,
            find_network=functools.partial(self._network, version=preprocessing.version),
            preprocessing=preprocessing,
            cache=self.cache,
            exact=self._is_exact(card),
            motion=self.motion,
            embed=self.source.embed if card.backbone == DEFAULT_BACKBONE else None,
            interest=functools.partial(row_interest, titler) if titler else None,
            warm_up=functools.partial(_warm_up, models),
        )

    def _network(self, backbone: str, version: int) -> Network:
        network = self.source.network(backbone, version)
        return network if self.exact else network.quickest

    def _is_exact(self, card: ModelCard) -> bool:
        """The fast path has been measured only with SigLIP, so no other backbone takes it."""
        return self.exact or self.every_row or card.backbone != DEFAULT_BACKBONE

    def _preprocessing(self, card: ModelCard) -> Preprocessing:
        return card.preprocessing.for_inference(
            card.backbone, crop_bars=self.crop_bars, tone_map=self.tone_map
        )


def _warm_up(models: Sequence[Predictor]) -> None:
    with runtime.yielding_often():
        for model in models:
            model.warm_up()
