"""Three public sets of talks with human chapters, read from clones of their repositories.

Each talk becomes a transcript of sentences that follow one another with no gap, timed in
proportion to their length. So neither a line nor a pause shows where a turn or a slide began.
"""

import hashlib
import itertools
import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from vtg_tf.analysis.topics.sentences import sentences
from vtg_tf.data.annotation import Chapter
from vtg_tf.speech.subtitle_files import read_transcript
from vtg_tf.speech.transcript import Line, Transcript

_PACE = 2.5  # Words a second, where a set gives no time.
_ASIDE = re.compile(r"\[[^]]*\]")  # "[laughs]" would show where a turn starts.
_HEADING = re.compile(r"^[\s*#\[-]*((?:\d+:)?\d+:\d\d)(?:\]\(.*?\))?[\s*\u2013\u2014-]*(.*)", re.M)


class Talk(NamedTuple):
    """A transcript, and the chapters and the title that people gave it."""

    transcript: Transcript
    chapters: list[Chapter]
    title: str = ""


def datatalks(repository: Path, part: str) -> Iterator[Talk]:
    """Interviews. A heading starts with the next turn, and a turn lasts until the next one."""
    names, read = _files(repository, "eb02910560", "_podcast")
    for name in _part(names, part):
        head = yaml.load(re.split(r"^---\s*$", read(name), flags=re.M)[1], yaml.CSafeLoader)
        turns, chapters, heading = [], [], None
        for entry in head.get("transcript") or []:
            heading = entry.get("header", heading)
            if entry.get("line") and "sec" in entry:
                turns.append((entry["sec"], _ASIDE.sub("", str(entry["line"]))))
                chapters += [Chapter(entry["sec"], heading)] if heading else []
                heading = None
        if len(chapters) >= 3:
            yield Talk(_without_turns(name, turns), chapters, head["title"])


def syntax(repository: Path, part: str) -> Iterator[Talk]:
    """Two hosts. The headings are the timed lines of the show's notes."""
    names, read = _files(repository, "4e7fbf19fc", "shows", "transcripts")
    for name in _part([name for name in names if re.match(r"shows/\d", name)], part):
        subtitles = f"transcripts/Syntax{int(re.findall(r'[0-9]+', name)[0])}.srt"
        if subtitles not in names:
            continue
        chapters = [
            Chapter(sum(int(n) * 60**at for at, n in enumerate(clock.split(":")[::-1])), heading)
            for clock, heading in _HEADING.findall(read(name))
        ]
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "show.srt")).write_text(read(subtitles), encoding="utf-8")
            speech = read_transcript(file, video=name, duration=1e5).speech
        if len(chapters) >= 3 and speech:
            turns = [(line.start, line.text) for line in speech]
            title = Path(name).stem.partition(" - ")[2]
            yield Talk(_without_turns(name, turns), sorted(chapters), title)


def vt_ssum(repository: Path, part: str) -> Iterator[Talk]:
    """Lectures of 10 minutes or more, cut at each slide. They have no times: `_PACE` gives them."""
    names, read = _files(repository, "b72da9e400", {"tune": "dev", "test": "test"}[part])
    for name in sorted(names, key=_hash):
        texts = [" ".join(slide) for slide in json.loads(read(name))["segmentation"] if slide]
        starts = [0, *itertools.accumulate(len(text.split()) / _PACE for text in texts)]
        if starts[-1] >= 600 and len(texts) >= 3:
            transcript = _without_turns(name, [(0, " ".join(texts))])
            letters = [0, *itertools.accumulate(len("".join(text.split())) for text in texts)]
            starts = [transcript.duration * count / letters[-1] for count in letters[:-1]]
            yield Talk(transcript, [Chapter(start, "") for start in starts])


SETS = {"datatalks": datatalks, "syntax": syntax, "vt-ssum": vt_ssum}


def _without_turns(name: str, turns: list[tuple[float, str]]) -> Transcript:
    starts = list(itertools.accumulate((start for start, _ in turns), max))
    ends = [*starts[1:], starts[-1] + len(turns[-1][1].split()) / _PACE]
    lines = tuple(map(Line, starts, ends, (text for _, text in turns)))
    cut = sentences(Transcript(video=name, duration=ends[-1], speech=lines))
    return Transcript(video=name, duration=ends[-1], language="en", speech=tuple(cut))


def _files(repository: Path, commit: str, *folders: str) -> tuple[list[str], Callable[[str], str]]:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", repository, *arguments], encoding="utf-8")

    names = git("ls-tree", "-rz", "--name-only", commit, *folders).split("\0")[:-1]
    return names, lambda name: git("show", f"{commit}:{name}")


def _part(names: Iterable[str], part: str) -> list[str]:
    """Half of the names, by their hashes, which also order them."""
    return sorted((n for n in names if _hash(n)[-1] % 2 == (part == "test")), key=_hash)


def _hash(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()
