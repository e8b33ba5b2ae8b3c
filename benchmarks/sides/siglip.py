"""What the peers that extract features share: PyAV, transformers' SigLIP, and that as ONNX."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import av
import torch

from benchmarks.sides.protocol import Work

_NAME = "google/siglip-base-patch16-224"
_BATCH = 8


class ImageTower(torch.nn.Module):
    """Maps normalised pictures, `[batch, 3, 224, 224]`, to unit-length rows."""

    def __init__(self) -> None:
        import transformers

        super().__init__()
        self.model = transformers.SiglipVisionModel.from_pretrained(_NAME)
        self.eval()

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.normalize(self.model(pixel_values=pixels).pooler_output)


def as_onnx(work: Work) -> Path:
    """The tower's ONNX file, which is written once."""
    if not (path := work.folder / "siglip.onnx").is_file():
        example, scratch = (torch.zeros(2, 3, 224, 224),), path.with_suffix(".partial")
        names = {"input_names": ["pixels"], "dynamic_axes": {"pixels": {0: "batch"}}}
        torch.onnx.export(ImageTower(), example, scratch, dynamo=False, **names)
        scratch.replace(path)
    return path


def extraction(work: Work, network: Callable[[torch.Tensor], Any]) -> Callable[[], float]:
    """The job of taking a frame every 2 s through `network`. It gives the number of rows."""
    import transformers

    processor = transformers.AutoImageProcessor.from_pretrained(_NAME)

    def count_rows(path: str) -> int:
        pictures: list[Any] = []
        with av.open(path) as container:
            container.streams.video[0].thread_type = "AUTO"
            for frame in container.decode(video=0):
                if frame.time >= 1 + 2 * len(pictures):
                    pictures.append(frame.to_image())
        pixels = processor(images=pictures, return_tensors="pt").pixel_values
        with torch.inference_mode():
            return sum(len(network(batch)) for batch in pixels.split(_BATCH))

    return lambda: sum(map(count_rows, work.texts["videos"]))
