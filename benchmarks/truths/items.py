"""Which videos and photos are judged, and what people said of each.

A source's ids are ordered by a seeded hash and dealt out in that order: first the unseen part, then
the part to tune on. No result has a say.
"""

import collections
import csv
import dataclasses
import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from vtg_tf.data.annotation import Event

SOURCES = ("activitynet", "clips", "youcook2", "flickr8k")
PARTS = ("tune", "unseen")

_SEED = "truth-0"


@dataclasses.dataclass(frozen=True)
class Item:
    """A video, a few frames of one, or a photo.

    Attributes:
        source: One of `SOURCES`.
        id: Its name there. No two sources share one.
        part: One of `PARTS`.
        sentences: What the data's authors had people write of it, and its class if it has one.
        media: Its video file, or its pictures. Empty if there are only features.
        actions: The spans, in seconds, in which its class is on screen.
        events: Its sentences with their times, if they have any.
    """

    source: str
    id: str
    part: str
    sentences: tuple[str, ...]
    media: tuple[Path, ...] = ()
    actions: tuple[tuple[float, float], ...] = ()
    events: tuple[Event, ...] = ()


def read_items(data: Path, pictures: Path | None, part: str) -> list[Item]:
    """The items of `part`, or of "all". Without `pictures`, those of the two video sources."""
    items = [*_activitynet(data / "activitynet"), *_clips(data)]
    if pictures:
        items += [*_youcook2(pictures / "youcook2"), *_flickr8k(pictures / "flickr8k")]
    return [item for item in items if part in (item.part, "all")]


def deal(ids: Iterable[str], *, unseen: int, tune: int) -> dict[str, str]:
    """The chosen ids, each with its part. The order of `ids` does not matter."""
    ordered = sorted(ids, key=lambda name: hashlib.sha256(f"{_SEED}:{name}".encode()).digest())
    return dict(zip(ordered, ["unseen"] * unseen + ["tune"] * tune, strict=False))


def _activitynet(folder: Path) -> Iterator[Item]:
    videos = json.loads((folder / "real" / "annotations.json").read_bytes())
    actions = json.loads((folder / "actions.json").read_bytes())
    for name, part in deal(videos, unseen=0, tune=18).items():
        segments = actions[name]["annotations"]
        classes = sorted({segment["label"] for segment in segments})
        sentences = (*classes, *(sentence.strip() for sentence in videos[name]["sentences"]))
        file = folder / "real" / "videos" / f"{name}.mp4"
        spans = tuple(tuple(segment["segment"]) for segment in segments)
        timed = zip(videos[name]["timestamps"], videos[name]["sentences"], strict=True)
        events = tuple(Event(start, end, text.strip()) for (start, end), text in timed)
        yield Item("activitynet", name, part, sentences, (file,), spans, events)


def _clips(data: Path) -> Iterator[Item]:
    """Only validation clips: the ready-made titler learnt from the training ones."""
    clips = json.loads((data / "clips" / "annotations.json").read_bytes())
    dense = {name for name, clip in clips.items() if clip["split"] == "val" and not clip["sparse"]}
    files = {file.stem: file for file in (data / "videos" / "captioned").glob("*.mp4")}
    parts = deal(dense & files.keys(), unseen=30, tune=30)
    parts |= deal(dense - files.keys(), unseen=0, tune=120)
    for name, part in parts.items():
        media = (files[name],) if name in files else ()
        yield Item("clips", name, part, tuple(clips[name]["titles"]), media)


def _youcook2(folder: Path) -> Iterator[Item]:
    entries = json.loads((folder / "youcook.json").read_bytes())["data"]
    videos = {entry["video_id"].rpartition("/")[2]: entry for entry in entries}
    for name, part in deal(videos, unseen=25, tune=45).items():
        steps = sorted(zip(videos[name]["image_path"], videos[name]["text"], strict=True))
        frames = tuple(folder / "YouCook2" / frame for frame, _ in steps)
        yield Item("youcook2", name, part, tuple(text for _, text in steps), frames)


def _flickr8k(folder: Path) -> Iterator[Item]:
    captions = collections.defaultdict(list)
    with (folder / "captions.txt").open(encoding="utf-8", newline="") as lines:
        for row in csv.DictReader(lines):
            captions[row["image"].removesuffix(".jpg")].append(row["caption"])
    for name, part in deal(captions, unseen=30, tune=80).items():
        photo = folder / "images" / f"{name}.jpg"
        yield Item("flickr8k", name, part, tuple(captions[name]), (photo,))
