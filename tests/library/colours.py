"""Videos of coloured seconds, and stand-ins for a backbone, a text tower and two exports.

As a program it is `vtg`, but it is killed outright on its third title.
"""

import os
import signal
import sys
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np

from vtg_tf import model
from vtg_tf.cli.main import main
from vtg_tf.export.card import ModelCard
from vtg_tf.inference.predictor import Predictor, Source
from vtg_tf.video.backbones import DEFAULT_BACKBONE, View
from vtg_tf.video.backbones.network import Network

NAMES = ["red", "green", "blue"]
FPS = 5


def picture(name, seed=0):
    """Blocks of a colour, or of black."""
    shades = np.random.default_rng(seed).integers(90, 256, (12, 16, 1)).repeat(4, 0).repeat(4, 1)
    return np.uint8(shades * [name == each for each in NAMES])


def write_video(path, seconds, *, tone=False):
    """`seconds` are names, or lists of `FPS` pictures."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    frames = [
        frame
        for seed, each in enumerate(seconds)
        for frame in ([picture(each, seed)] * FPS if isinstance(each, str) else each)
    ]
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream("libx264", FPS, options={"preset": "ultrafast", "crf": "12"})
        stream.height, stream.width = frames[0].shape[:2]
        sound = container.add_stream("aac", 8000, layout="mono") if tone else None
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
        if sound:
            samples = np.float32([0.5 * np.sin(np.arange(8000 * len(seconds)) * 0.4)])
            frame = av.AudioFrame.from_ndarray(samples, "flt", "mono")
            frame.sample_rate, frame.pts, frame.time_base = 8000, 0, Fraction(1, 8000)
            container.mux(sound.encode(frame) + sound.encode())
    return Path(path)


def install(set_attribute, counts):
    """Any --model is these. Its name is in their cards, and --backbone_weights in the backbone."""

    class Means(Network):
        views, batch_size = (View(8, "BOX"),), 8

        def __call__(self, pictures):
            counts.rows += len(pictures[0])
            return np.float32(pictures[0].mean(axis=(1, 2, 3)) / 255)

        def fingerprint(self, digest):
            return repr([digest(path) for path in self._named.values()])

    class Teller(Predictor):
        signature_names, version, path = ("serving_default",), 1, None

        def __init__(self, task, variant):
            backbone = "pixels" if variant == "pixels" else DEFAULT_BACKBONE
            facts = {"rate": 1.0, "width": 3, "dataset": {}, "scores": {}}
            self.card = ModelCard(task=task, variant=variant, backbone=backbone, **facts)

        def __str__(self):
            return self.card.task

        def run(self, signature, inputs):
            raise NotImplementedError

        def predict(self, rows, signature=None):
            name = NAMES[rows.sum(axis=0).argmax()]
            if self.card.task == "paragraph":
                return {"spans": [(0, len(rows))], "sentences": [f"It is {name}.".encode()]}
            counts.titles += 1
            if counts.titles == getattr(counts, "fatal", None):
                os.kill(os.getpid(), signal.SIGKILL)
            return {
                "text": name.title().encode(),
                "caption": f"All is {name}.".encode(),
                "tags": [name.encode(), b"colour"],
                "highlight": (0.0, min(2.0, len(rows))),
                "highlight_curve": rows @ [1, 0.5, 0.1],
                "clip_seconds": 1.0,
                "confidence": 0.875,
                "confidence_threshold": 0.5,
            }

    class Tellers(Source):
        def __init__(self, paths, weights):
            super().__init__(weights)
            self.models = {x: Teller(x, Path(paths[0]).name) for x in ("title", "paragraph")}

        def find(self, name):
            return self.models.get(name)

        def network(self, backbone, version):
            return Means(backbone, self._weights)

    tower = SimpleNamespace(once=lambda text: np.float32([name in text for name in NAMES]))
    set_attribute(model, "LocalSource", Tellers)
    set_attribute(model.Source, "_text_tower", tower)


if __name__ == "__main__":
    install(setattr, SimpleNamespace(rows=0, titles=0, fatal=3))
    sys.exit(main())
