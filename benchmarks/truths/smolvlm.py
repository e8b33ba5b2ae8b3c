"""The peer: SmolVLM2-500M-Video-Instruct (Marafioti et al. 2025), in float32 on one thread.

    python -m benchmarks.truths.smolvlm OUT PART DATA [PICTURES]

It runs in the PyTorch side's environment. Each title is added to OUT as a line of JSON, with its
CPU-seconds from decoded frames to words. Run again, it resumes.
"""

import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import av
import torch
import transformers
from PIL import Image

from benchmarks.truths.items import Item, read_items

MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
PROMPT = "Write a short title that says what this {kind} shows."

_FRAMES, _MAX_TOKENS = 3, 32
# One picture that is not split into tiles. The model's own processor would write the same, but it
# cannot be loaded without torchvision.
_PICTURE = "<fake_token_around_image><global-img>" + "<image>" * 64 + "<fake_token_around_image>"


class Peer:
    """Writes a title greedily."""

    def __init__(self) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        self._pixels = transformers.SmolVLMImageProcessorPil.from_pretrained(
            MODEL, do_image_splitting=False
        )
        self._model = transformers.AutoModelForImageTextToText.from_pretrained(
            MODEL, dtype=torch.float32
        )

    def title(self, frames: Sequence[Image.Image]) -> str:
        """The first line of its answer."""
        request = PROMPT.format(kind="video" if len(frames) > 1 else "photo")
        text = f"<|im_start|>User:{_PICTURE * len(frames)}{request}<end_of_utterance>\nAssistant:"
        words = self._tokenizer(text, return_tensors="pt")
        pixels = self._pixels([list(frames)], return_tensors="pt")
        tokens = self._model.generate(
            **words,
            pixel_values=pixels["pixel_values"],
            do_sample=False,
            max_new_tokens=_MAX_TOKENS,
        )
        answer = tokens[0, words["input_ids"].shape[1] :]
        return self._tokenizer.decode(answer, skip_special_tokens=True).strip().partition("\n")[0]


def frames_of(item: Item) -> list[Image.Image]:
    """Its pictures, or the frames in the middles of its video's thirds."""
    if item.media[0].suffix == ".jpg":
        return [Image.open(path).convert("RGB") for path in item.media]
    with av.open(str(item.media[0])) as video:
        video.streams.video[0].thread_count = 1
        frames = list(video.decode(video=0))
    return [frames[int((k + 0.5) * len(frames) / _FRAMES)].to_image() for k in range(_FRAMES)]


def main(out: str, part: str, data: str, pictures: str = "") -> None:
    """Items that are only features are left out."""
    torch.set_num_threads(1)
    lines = Path(out).read_bytes().splitlines() if Path(out).exists() else []
    done = {json.loads(line)["video"] for line in lines}
    items = read_items(Path(data), Path(pictures) if pictures else None, part)
    if not (todo := [item for item in items if item.media and item.id not in done]):
        return
    peer = Peer()
    for count, item in enumerate(todo, 1):
        frames = frames_of(item)
        start = time.process_time()
        line = {"video": item.id, "title": peer.title(frames)}
        with Path(out).open("a", encoding="utf-8") as file:
            print(json.dumps({**line, "cpu_seconds": time.process_time() - start}), file=file)
        print(f"{count} of {len(todo)}", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
