"""The peer: SmolVLM2-500M-Video-Instruct (Marafioti et al. 2025), in float32 on one thread.

    echo '{"ID": ["video.mp4"]}' | python -m benchmarks.truths.smolvlm OUT

It runs in the PyTorch side's environment, on videos or on lists of pictures. Each title is added to
OUT as a line of JSON, with its CPU-seconds from decoded frames to words.
"""

import json
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import av
import torch
import transformers
from PIL import Image

MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
# Of three wordings tried on a few items of the tuning part, this gave the shortest answers.
PROMPT = "What is happening in this {kind}? Answer with a short title of at most ten words."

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


def frames_of(media: Sequence[str]) -> list[Image.Image]:
    """The pictures, or the frames in the middles of the video's thirds."""
    if media[0].endswith(".jpg"):
        return [Image.open(path).convert("RGB") for path in media]
    with av.open(media[0]) as video:
        video.streams.video[0].thread_count = 1
        frames = list(video.decode(video=0))
    return [frames[int((k + 0.5) * len(frames) / _FRAMES)].to_image() for k in range(_FRAMES)]


def main(out: Path, todo: Mapping[str, Sequence[str]]) -> None:
    """Titles each id's files."""
    torch.set_num_threads(1)
    peer = Peer()
    for count, (name, media) in enumerate(todo.items(), 1):
        frames = frames_of(media)
        start = time.process_time()
        line = {"video": name, "title": peer.title(frames)}
        with out.open("a", encoding="utf-8") as file:
            print(json.dumps({**line, "cpu_seconds": time.process_time() - start}), file=file)
        print(f"{count} of {len(todo)}", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]), json.load(sys.stdin))
