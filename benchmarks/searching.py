"""Times `find` on a generated library, and compares its moments with an exhaustive search's.

    python -m benchmarks.searching build DATA LIBRARY NUMBER_OF_VIDEOS
    python -m benchmarks.searching time DATA LIBRARY...
    python -m benchmarks.searching agree DATA LIBRARY...

DATA holds MSR-VTT's SigLIP rows as clips/features.npz, and ActivityNet Captions as
activitynet/train.json, val_1.json and actions.json. No video is real. Each lasts a minute: three
runs of ten real rows, each run moved by the difference of two others. Every second one says twelve
real captions, whose embeddings are moved likewise. Its file is a stub. The queries are 12 other
captions, and the names of 12 activities.
"""

import collections
import functools
import itertools
import json
import sys
import time
from pathlib import Path

import numpy as np

import vtg_tf
from vtg_tf.analysis import moments, said
from vtg_tf.analysis.searchable import Searchable
from vtg_tf.analysis.topics import encoder
from vtg_tf.analysis.topics.embedded import Embedded
from vtg_tf.analysis.vectors import unit
from vtg_tf.io import ownership
from vtg_tf.library.search import storing
from vtg_tf.library.search.index import Index
from vtg_tf.library.search.settings import settings_of
from vtg_tf.library.sheet import sheet_bytes
from vtg_tf.library.view import open_sheet
from vtg_tf.speech.transcript import Line
from vtg_tf.video import identity

_TOP, _QUERIES, _CAPTIONS, _A_COMMIT = 10, 12, 3000, 1000


def _moved(real: np.ndarray, start: int, count: int, random: np.random.Generator) -> np.ndarray:
    one, other = real[random.integers(len(real), size=2)]
    return unit(real[start : start + count] + 0.4 * (one - other))


def build(data: Path, library: Path, count: int) -> None:
    """Stores each video as `vtg analyze` does, but with no title or paragraph."""
    with np.load(data / "clips/features.npz") as clips:
        rows = np.concatenate(list(clips.values()), dtype=np.float32)
    told = json.loads((data / "activitynet/train.json").read_text()).values()
    captions = [text.strip() for video in told for text in video["sentences"]][:_CAPTIONS]
    meanings, random = encoder.embed(captions), np.random.default_rng(0)

    def video(number: int) -> Searchable:
        seen = np.vstack(
            [_moved(rows, x, 10, random) for x in random.integers(len(rows) - 10, size=3)]
        )
        talk, starts = Embedded([], None), random.integers(len(captions) - 4, size=3)
        if number % 2:
            texts = (text for x in starts for text in captions[x : x + 4])
            lines = [Line(5 * n, 5 * n + 4.5, text) for n, text in enumerate(texts)]
            talk = Embedded(lines, np.vstack([_moved(meanings, x, 4, random) for x in starts]))
        return Searchable("", 60.0, talk, seen, 0.5)

    settings = settings_of(vtg_tf.load().readers, "", video(0))
    with open_sheet(library / "sheet.csv", create=True) as sheet:
        sheet.path.write_bytes(sheet_bytes([], "csv"))
        for first in range(0, count, _A_COMMIT):
            (folder := library / "videos" / str(first)).mkdir(parents=True)
            records, entries = [], {}
            for number in range(first, min(first + _A_COMMIT, count)):
                (file := folder / f"{number}.mp4").write_text(str(number))
                record = sheet.catalogue.add(*[str(file.relative_to(library))] * 2)
                record.sha256, record.stamp = ownership.digest(file), identity.stamp(file)
                records.append(record)
                entries[record.id] = video(number), settings
            sheet.catalogue.save(records, entries=entries)


def _queries(data: Path) -> list[str]:
    told = json.loads((data / "activitynet/val_1.json").read_text()).values()
    actions = json.loads((data / "activitynet/actions.json").read_text()).values()
    names = sorted({x["label"].lower() for video in actions for x in video["annotations"]})
    captions = (video["sentences"][0].strip() for video in told)
    return [*itertools.islice(captions, _QUERIES), *names[:: len(names) // _QUERIES][:_QUERIES]]


def timed(data: Path, library: Path) -> None:
    """Each time includes the embedding of the text. The first search loads the index."""
    for label, speech in (("seen and said", True), ("seen", False)):
        model = vtg_tf.load(speech=speech, cache=False)
        for given in ("sheet.csv", "videos")[: 1 + speech]:
            took = []
            for text in ["a first search", *_queries(data)]:
                start = time.perf_counter(), time.process_time()
                assert len(model.find(text, library / given).moments) == _TOP
                took.append([time.perf_counter() - start[0], time.process_time() - start[1]])
            for clock, (first, *rest) in zip(("s", "CPU-s"), np.transpose(took), strict=True):
                print(
                    f"{library / given}, {label}: median {np.median(rest):.3f} {clock}, slowest "
                    f"{max(rest):.3f}, first {first:.1f}",
                    flush=True,
                )


def agree(data: Path, library: Path) -> None:
    """Every row and passage is scored, and the videos of the best are searched for moments."""
    texts, models = _queries(data), [vtg_tf.load(speech=x, cache=False) for x in (False, True)]
    embed = functools.cache(lambda text: moments.Query(0.5, models[1].source.embed(text)))
    queries = [said.SaidQuery(text) for text in texts]
    pictures = np.array([embed(text).embedding for text in texts]).T
    meanings = np.array([query.embedding for query in queries]).T
    best_seen, cosines, numbers, sizes = [], [], [], []
    with Index(library / "sheet.csv").reading() as reading:
        assert reading
        paths = {x.entry: str(library / x.record.path) for x in reading.videos() if x.entry}
        for entry in paths:
            video = storing.get(reading.database, entry)
            best_seen.append(moments.smoothed(video.rows @ pictures).max(axis=0))
            if video.said.sentences:
                cosines.append(said.passage_vectors(video.said) @ meanings)
                numbers.append(entry * storing.PASSAGES + np.arange(len(cosines[-1])))
                sizes.append([len(video.said.sentences)] * len(cosines[-1]))
        seen, heard, number, size = (
            np.array(best_seen),
            *map(np.concatenate, (cosines, numbers, sizes)),
        )
        tally = collections.Counter[str]()
        for n, (text, query) in enumerate(zip(texts, queries, strict=True)):
            hits, scores = query.by_words(reading.database)
            by_words = np.bincount(np.searchsorted(number, hits), scores, len(number))
            spoken = said.combined(by_words, query.by_meaning(heard[:, n], size))
            spoken[number % storing.PASSAGES >= size] *= said.PAIR
            entries = {*np.array(list(paths))[np.argsort(-seen[:, n])[: 4 * _TOP]].tolist()}
            entries |= {*(number[np.argsort(-spoken)[: 8 * _TOP]] // storing.PASSAGES).tolist()}
            talks = [
                storing.get(reading.database, x)._replace(video=paths[x]) for x in sorted(entries)
            ]
            mute = [x._replace(said=Embedded([], None)) for x in talks]
            for label, model, videos in zip(("seen", "both"), models, (mute, talks), strict=True):
                found = model.find(text, library / "sheet.csv").moments
                right = moments.search(text, videos, embed=embed, top=_TOP).moments
                tally[f"{label}: the same first moment, of {len(texts)}"] += found[0] == right[0]
                for moment in right:
                    tally[f"{label}: {moment.source} moments"] += 1
                    tally[f"{label}: {moment.source} moments found"] += moment in found
    print(library, *(f"  {label}: {count}" for label, count in sorted(tally.items())), sep="\n")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["build", data, library, count]:
            build(Path(data), Path(library), int(count))
        case ["time" | "agree" as job, data, *libraries] if libraries:
            for library in libraries:
                (timed if job == "time" else agree)(Path(data), Path(library))
        case _:
            sys.exit(__doc__)
