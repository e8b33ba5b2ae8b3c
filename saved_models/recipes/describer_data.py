"""Writes the annotations and features that the ready-made describer learns from.

    python saved_models/recipes/describer_data.py ACTIVITYNET CLIPS OUT

ACTIVITYNET holds ActivityNet Captions' train.json, and actions.json with ActivityNet 1.3's action
segments by video. CLIPS is as for soft_attention_data.py. There are three kinds of video:

- ActivityNet's timelines, whose frames are made up from their class and the concepts mentioned;
- tours of a family of concepts, told in those concepts' own sentences, with made-up frames too;
- MSR-VTT's training clips, spliced. Only these have real frames, and so real hints.
"""

import collections
import itertools
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import folders
import numpy as np
from plain_sentences import plainest, reworded

from vtg_tf.data.augmentation import bridge
from vtg_tf.grounded.text.mentions import Mentions
from vtg_tf.grounded.training import table
from vtg_tf.grounded.training.concepts import LISTS
from vtg_tf.text import concepts as lists
from vtg_tf.text.concepts import Concept, Role, stems
from vtg_tf.text.headlines import has_room_for_a_setting
from vtg_tf.video.backbones.sentences import SentenceEncoder

_RATE = 0.5
_ONE_IN_VALIDATION = 40
_TYPICAL_SHARE = 0.06  # A word is typical of a class if this share of its videos have it.
_AGREEING_CAPTIONS = 4  # And of a clip, if so many of its 20 captions have it.
_LEAST_PAIRS = 3  # A sentence with a rarer pair of words is often a slip, and is left out.
_CUTS_A_ROW = 0.12
_TOURS, _SPLICES, _EVENTS = 3, 2, 4
_AS_PERSON = 0.2
_TALK = re.compile(r"\b(?:talk|speak|explain|discuss|describ|about\b)")


class _Script(NamedTuple):
    """A video that is yet to be given its frames."""

    duration: float
    timestamps: list[list[float]]
    sentences: list[str]
    label: str | None = None  # What all of it shows, beside what its sentences mention.


class _LiteralMentions(Mentions):
    """A name of one word counts only as it is written: "a bowl" is no mention of "bowling"."""

    def __call__(self, sentence: str) -> list[int]:
        indices, words = super().__call__(sentence), sentence.split()
        is_own = bool(indices) and _as_person(sentence) == self._concepts[indices[0]].sentence
        names = (self._concepts[index].name.lower() for index in indices)
        return [
            index
            for index, name in zip(indices, names, strict=True)
            if is_own or name in words or len(stems(name)) > 1
        ]


def _common(texts: Iterable[str], least: float) -> set[str]:
    """The stems that at least `least` of `texts` hold."""
    counts = collections.Counter(stem for text in texts for stem in stems(text))
    return {stem for stem, count in counts.items() if count >= least}


def _as_person(sentence: str) -> str:
    sentence = re.sub(r"^(\w+) (?:man|woman|boy|girl)\b", r"\1 person", sentence)
    return re.sub(r"\b(?:his|her)\b(?= (?!and|in|on|with|to)\w)", "their", sentence)


def _pairs(sentence: str) -> set[tuple[str, str]]:
    return set(itertools.pairwise([*_as_person(sentence).replace(",", " ").split(), "."]))


def _in_turn(sentences: Sequence[str]) -> list[str]:
    """`sentences`, with "the man" for "a man" who opened the one before."""
    openings = [sentence.split()[:2] for sentence in sentences]
    return [
        f"the {text[2:]}" if n and openings[n] == openings[n - 1] and text[:2] == "a " else text
        for n, text in enumerate(sentences)
    ]


def _timelines(
    folder: Path, concepts: Sequence[Concept], mentions: Mentions, random: np.random.Generator
) -> Iterator[_Script]:
    actions = json.loads((folder / "actions.json").read_text())
    classes = collections.defaultdict(list)
    for name, video in json.loads((folder / "train.json").read_text()).items():
        if segments := actions.get(name, {}).get("annotations"):
            plain = [*map(reworded, video["sentences"])]
            classes[segments[0]["label"]].append({**video, "sentences": plain})
    texts = (x for videos in classes.values() for video in videos for x in video["sentences"])
    pairs = collections.Counter(pair for text in texts for pair in _pairs(text))
    for label, videos in classes.items():
        paragraphs = [" ".join(video["sentences"]) for video in videos]
        typical = stems(label) | _common(paragraphs, _TYPICAL_SHARE * len(videos))
        for video in videos:
            told: dict[str, list[float]] = {}
            unsure = random.random() < _AS_PERSON
            for span, text in sorted(zip(video["timestamps"], video["sentences"], strict=True)):
                named = (stems(concepts[index].name) for index in mentions(text))
                part = plainest(text, typical.union(*named))
                if not part or min(pairs[pair] for pair in _pairs(part)) < _LEAST_PAIRS:
                    continue
                if not _TALK.search(part) and span[0] < min(span[1], video["duration"]):
                    told.setdefault(_as_person(part) if unsure else part, span)
            if told:
                yield _Script(video["duration"], [*told.values()], [*told], label)


def _tours(concepts: Sequence[Concept], random: np.random.Generator) -> Iterator[_Script]:
    settings = [concept.sentence for concept in concepts if concept.role is Role.SETTING]
    asides = [concept.sentence for concept in concepts if concept.role is Role.ASIDE]
    subjects = [concept.sentence for concept in concepts if concept.role is Role.SUBJECT]
    for _ in range(_TOURS):
        order = np.argsort(np.arange(len(subjects)) + random.normal(0, 8, len(subjects)))
        for indices in np.array_split(order, len(order) // _EVENTS):
            who, where = random.choice(["a person", "a man", "a woman"]), random.choice(settings)
            sentences = [subjects[index] for index in indices]
            if random.random() < 0.3:
                sentences.insert(random.integers(len(sentences)), str(random.choice(asides)))
            sentences = [
                f"{text} {where}"
                if has_room_for_a_setting(text) and random.random() < 0.4
                else text
                for text in sentences
            ]
            spans = _end_to_end(random.integers(2, 8, len(sentences)))
            sentences = [re.sub(r"^a person\b", who, text) for text in sentences]
            yield _Script(spans[-1][1], spans, sentences)


def _end_to_end(rows: Iterable[int]) -> list[list[float]]:
    edges = np.cumsum([0, *rows]) / _RATE
    return np.stack([edges[:-1], edges[1:]], axis=1).tolist()


def _spliced(
    clips: dict[str, Any], rows: dict[str, np.ndarray], random: np.random.Generator
) -> Iterator[tuple[_Script, np.ndarray]]:
    usable = {}
    for name, clip in clips.items():
        captions = [*map(reworded, clip["titles"])]
        agreed = _common(captions, _AGREEING_CAPTIONS)
        parts = (plainest(text, agreed) for text in captions)
        if plain := [part for part in parts if part and not _TALK.search(part)]:
            usable[name] = plain
    for _ in range(_SPLICES):
        for names in np.array_split(random.permutation([*usable]), len(usable) // _EVENTS):
            spans = _end_to_end(len(rows[name]) for name in names)
            sentences = [str(random.choice(usable[name])) for name in names]
            yield _Script(spans[-1][1], spans, sentences), np.vstack([rows[x] for x in names])


def _filmed(
    scripts: Sequence[_Script],
    said: np.ndarray,
    frames: np.ndarray,
    encoder: SentenceEncoder,
    random: np.random.Generator,
) -> list[np.ndarray]:
    """Rows for each of `scripts`, given the meanings of all their sentences, `said`."""
    labels = sorted({script.label for script in scripts if script.label})
    embedded = encoder([f"a video of {label.lower()}." for label in labels])
    topics = dict(zip(labels, embedded - embedded.mean(axis=0), strict=True))
    firsts = np.cumsum([len(script.sentences) for script in scripts])[:-1]
    meanings, shots, count = [], [], 0
    for script, own in zip(scripts, np.split(said, firsts), strict=True):
        times = (np.arange(max(1, round(script.duration * _RATE)))[:, None] + 0.5) / _RATE
        starts, ends = np.transpose(script.timestamps)
        told = (starts <= times) & (times <= ends)
        cuts = np.diff(told, axis=0, prepend=~told[:1]).any(axis=1)
        cuts |= random.random(len(times)) < _CUTS_A_ROW
        shares = told[cuts] / np.maximum(told[cuts].sum(axis=1, keepdims=True), 1)
        shots.append(count + np.cumsum(cuts) - 1)
        count += cuts.sum()
        meanings.append(shares.astype("f4") @ own + topics.get(script.label or "", 0))
    made = bridge.among_frames(_as_frames_vary(np.vstack(meanings), frames), frames, random)
    return [made[indices].astype(np.float16) for indices in shots]


def _as_frames_vary(meanings: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """`meanings`, bent to where `frames` vary, and matching their own words as well as before.

    Unbent, they stand out where real frames are silent, and a network learns to look only there.
    """
    variances, axes = np.linalg.eigh(np.cov(frames.T))
    bent = meanings @ (axes * np.sqrt(np.maximum(variances, 0)) @ axes.T).astype("f4")
    return bent * (np.sum(meanings**2, axis=1) / (np.sum(meanings * bent, axis=1) + 1e-9))[:, None]


def main(activitynet: Path, clips: Path, out: Path) -> None:
    """Validation videos come from train.json too, so that its other files stay unseen."""
    random, encoder = np.random.default_rng(0), SentenceEncoder()
    concepts = lists.read_folder(LISTS)
    mentions = _LiteralMentions(concepts)
    entries = json.loads((clips / "annotations.json").read_text())
    entries = {name: clip for name, clip in entries.items() if clip["split"] == "train"}
    with np.load(clips / "features.npz") as stored:
        real = {name: stored[name] for name in entries}

    scripts = [*_timelines(activitynet, concepts, mentions, random), *_tours(concepts, random)]
    sentences = [text for script in scripts for text in script.sentences]
    said = mentions.meanings(sentences, table.embed(concepts, encoder))
    made = _filmed(scripts, said, np.vstack([*real.values()]).astype("f4"), encoder, random)
    videos = [*zip(scripts, made, strict=True), *_spliced(entries, real, random)]

    annotations = {
        f"video-{number}": {
            "split": "val" if script.label and not number % _ONE_IN_VALIDATION else "train",
            "duration": script.duration,
            "timestamps": script.timestamps,
            "sentences": _in_turn(script.sentences),
        }
        for number, (script, _) in enumerate(videos)
    }
    rows = {name: video for name, (_, video) in zip(annotations, videos, strict=True)}
    folders.write(out, annotations, rows, like=clips)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
