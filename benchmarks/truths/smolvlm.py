"""The peer: faster-whisper, then SmolVLM2-500M (Marafioti et al. 2025) on eight even frames.

    python -m benchmarks.truths.smolvlm WHISPER OUT VIDEO...

It runs in the PyTorch side's environment. WHISPER is a folder that faster-whisper reads. Each video
that OUT lacks is added to it as a line of JSON, with its seconds from the file to the words.
"""

import copy
import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import av
import faster_whisper
import torch
import transformers
from PIL import Image

MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
REQUESTS = {  # Each with its most tokens.
    "title": ("Write a short English title for this video, of at most ten words.", 24),
    "description": ("Describe what this video is about, in two or three sentences.", 80),
}

_FRAMES, _WORDS = 8, 400
# One picture that is not split into tiles. The model's own processor would write the same, but it
# cannot be loaded without torchvision.
_PICTURE = "<fake_token_around_image><global-img>" + "<image>" * 64 + "<fake_token_around_image>"


class Peer:
    """Writes greedily, in float32. The frames and the speech are read once for both requests."""

    def __init__(self, whisper: str) -> None:
        self._whisper = faster_whisper.WhisperModel(whisper, device="cpu", compute_type="int8")
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        self._pixels = transformers.SmolVLMImageProcessorPil.from_pretrained(
            MODEL, do_image_splitting=False
        )
        self._model = transformers.AutoModelForImageTextToText.from_pretrained(
            MODEL, dtype=torch.float32
        )

    @torch.inference_mode()
    def analyze(self, path: str) -> dict[str, Any]:
        """Its words for one video, and the CPU-seconds that had passed after each."""
        start, answers = time.process_time(), dict[str, Any]()
        frames, speech = _even_frames(path), self._speech(path)
        said = f"The video's speech: {speech}\n" if speech else ""
        shared = self._tokens(f"<|im_start|>User:{_PICTURE * len(frames)}{said}")
        pixels = self._pixels([frames], return_tensors="pt")["pixel_values"]
        read = self._model(shared, pixel_values=pixels, use_cache=True, logits_to_keep=1)
        for name, (request, most) in REQUESTS.items():
            prompt = torch.cat(
                [shared, self._tokens(f"{request}<end_of_utterance>\nAssistant:")], 1
            )
            tokens = self._model.generate(
                prompt,
                attention_mask=torch.ones_like(prompt),
                past_key_values=copy.deepcopy(read.past_key_values),
                do_sample=False,
                max_new_tokens=most,
            )
            text = self._tokenizer.decode(tokens[0, prompt.shape[1] :], skip_special_tokens=True)
            answers[name] = text.strip().partition("\n")[0]
            answers[f"{name}_cpu_seconds"] = time.process_time() - start
        return answers

    def _tokens(self, text: str) -> torch.Tensor:
        return self._tokenizer(text, return_tensors="pt")["input_ids"]

    def _speech(self, path: str) -> str:
        with av.open(path) as video:
            if not video.streams.audio:
                return ""
        lines, _ = self._whisper.transcribe(path, task="translate", beam_size=1, vad_filter=True)
        return " ".join(" ".join(line.text for line in lines).split()[:_WORDS])


def _even_frames(path: str) -> list[Image.Image]:
    frames = []
    with av.open(path) as video:
        assert video.duration
        for number in range(_FRAMES):
            wanted = (video.start_time or 0) + int((number + 0.5) * video.duration / _FRAMES)
            video.seek(wanted)
            for frame in video.decode(video=0):
                if frame.time * av.time_base >= wanted:
                    frames.append(frame.to_image())
                    break
    return frames


def main(whisper: str, out: Path, videos: Sequence[str]) -> None:
    """Adds to `out` the videos that it lacks."""
    out.touch()
    done = {json.loads(line)["video"] for line in out.read_text().splitlines()}
    peer = Peer(whisper)
    for path in videos:
        if (name := Path(path).name) not in done:
            line = {"video": name, **peer.analyze(path)}
            with out.open("a", encoding="utf-8") as file:
                print(json.dumps(line), file=file)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
