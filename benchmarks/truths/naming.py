"""Naming the chapters that people cut, so that the names are judged apart from the cuts."""

import bisect
import itertools
import random
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from benchmarks import talks
from benchmarks.truths import results
from benchmarks.truths.results import Result
from vtg_tf import Chapter, Event, Paragraph, Video, Writer
from vtg_tf.analysis.topics.embedded import Embedded, embedded
from vtg_tf.analysis.topics.names import key_phrases
from vtg_tf.io import progress
from vtg_tf.video.extract import DEFAULT_RATE

_WIDTH = 768  # Of the rows. These talks have no picture, so all are zero.
_MARKUP = re.compile(r"^Q: |\[|\]\(.*?\)")  # It would give a person's heading away.


def name_chapters(
    repositories: Mapping[str, Path], part: str, out: Path, *, talk_count: int, chapter_count: int
) -> None:
    """Adds to `out` a sample of the chapters of each set's first talks, with three names each."""
    from vtg_tf.writers.embedded import EmbeddedWriter

    done, writer = results.finished(out), EmbeddedWriter()
    for name, repository in repositories.items():
        chosen = itertools.islice(talks.SETS[name](repository, part), talk_count)
        for number, talk in enumerate(progress.bar(list(chosen), label=name, unit="talk")):
            if (video := f"{name}-{part}-{number}") not in done:
                named = list(named_chapters(talk, embedded(talk.transcript), writer))
                sample = random.Random(video).sample(named, min(chapter_count, len(named)))
                results.append(out, ({"video": video, "set": name, **x} for x in sample))


def named_chapters(talk: talks.Talk, lines: Embedded, writer: Writer) -> Iterator[Result]:
    """The writer is given people's starts, with key phrases for names, and never their headings."""
    middles = [(line.start + line.end) / 2 for line in lines.sentences]
    by_first = {bisect.bisect(middles, chapter.start): chapter for chapter in talk.chapters}
    firsts = sorted(by_first.keys() - {len(middles)})
    headings = [by_first[first] for first in firsts]
    parts = list(itertools.starmap(slice, itertools.pairwise([*firsts, len(middles)])))
    phrases = tuple(map(Chapter, (x.start for x in headings), key_phrases(lines, parts)))

    name, duration = talk.transcript.video, talk.transcript.duration
    rows = np.zeros((int(duration * DEFAULT_RATE) + 1, _WIDTH), np.float32)
    events = (Event(0, duration, "A person is talking."),)
    draft = Paragraph(video=name, duration=duration, events=events, chapters=phrases)
    written = writer.describe(Video(name, rows, duration, transcript=talk.transcript), draft)
    for part, heading, phrase, own in zip(parts, headings, phrases, written.chapters, strict=True):
        names = {"writer": own.name, "key phrases": phrase.name}
        yield {
            "start": heading.start,
            "text": [line.text for line in lines.sentences[part]],
            "names": names | {"people": _MARKUP.sub("", heading.name)},
        }
