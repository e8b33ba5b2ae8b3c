"""The blind pool: folders for the judges, and a key that says whose each text is.

An id is a hash of the text and its video. So equal texts are judged once, and in order of their
ids the texts are shuffled.
"""

import dataclasses
import hashlib
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from benchmarks.truths.results import TIMES, Result
from benchmarks.truths.sheets import contact_sheets, shrunk
from vtg_tf.errors import InputError, UsageError
from vtg_tf.io import files, progress

KEY_FORMAT = 1
STANDARD = Path(__file__).with_name("standard.md")


@dataclasses.dataclass
class Case:
    """A video or a chapter.

    Attributes:
        name: It stays in the key.
        evidence: The lines that the judge reads first.
        video: The file for the contact sheets.
        texts: For each heading, the lines to judge, by id.
        thumbnails: Their files, by id.
        key: An entry for each text of each system. Where a system gave none, its id is None.
    """

    name: str
    evidence: list[str]
    video: Path | None = None
    texts: dict[str, dict[str, str]] = dataclasses.field(default_factory=dict)
    thumbnails: dict[str, Path] = dataclasses.field(default_factory=dict)
    key: list[dict[str, Any]] = dataclasses.field(default_factory=list)

    def add(self, kind: str, text: str | None, system: str, **facts: Any) -> None:
        """A title, a description or a chapter's name. `facts` go to the key alone."""
        identifier = None
        if text := evened(text or ""):
            identifier = _id(self.name, kind, text)
            self.texts.setdefault(f"{kind}s", {})[identifier] = text
        self._note(identifier, kind, system, **facts)

    def add_paragraph(self, events: Sequence[Mapping[str, Any]], system: str) -> None:
        """Its sentences stay together and in order, since one may repeat another."""
        lines = [
            _timed(event["start"], event["end"], evened(event["sentence"])) for event in events
        ]
        whole = _id(self.name, lines)
        self.texts[f"paragraph {whole}"] = {f"{whole}.{n:02}": x for n, x in enumerate(lines, 1)}
        for identifier in self.texts[f"paragraph {whole}"]:
            self._note(identifier, "sentence", system)

    def add_thumbnail(self, file: Path | None, system: str) -> None:
        """It is shown under its id."""
        identifier = None
        if file:
            self.thumbnails[identifier := _id(self.name, file.read_bytes())] = file
            self.texts.setdefault("thumbnails", {})[identifier] = f"{identifier}.png"
        self._note(identifier, "thumbnail", system)

    def _note(self, identifier: str | None, kind: str, system: str, **facts: Any) -> None:
        self.key.append(
            {"id": identifier, "kind": kind, "video": self.name, "system": system, **facts}
        )


def evened(text: str) -> str:
    """On one line, in lower case, with no quotation marks round it and no mark at its end."""
    return re.sub(r"""^[\s"'“*#]+|[\s"'”*.!?…]+$""", "", " ".join(text.lower().split()))


def video_cases(
    systems: Mapping[str, Mapping[str, Result]],
    videos: Mapping[str, Path],
    annotations: Mapping[str, Any],
) -> Iterator[Case]:
    """`annotations` hold people's sentences, as ActivityNet Captions does, or are empty."""
    names = {name for found in systems.values() for name in found}
    for owner, found in {**systems, "The folder of videos": videos}.items():
        if missing := sorted(names - found.keys()):
            raise InputError(f"{owner} has nothing for {', '.join(missing)}.")
    for name in sorted(names):
        heard = next((x[name] for x in systems.values() if x[name].get("speech")), {})
        case = Case(name, list(_evidence(heard, annotations.get(name))), videos[name])
        for system, found in systems.items():
            result = found[name]
            times = {field: result[field] for field in TIMES if field in result}
            case.add("title", result.get("title"), system, warning=result.get("warning"), **times)
            case.add("description", result.get("description", result.get("paragraph")), system)
            if result.get("events"):
                case.add_paragraph(result["events"], system)
            if any("thumbnail" in each for each in found.values()):
                case.add_thumbnail(result.get("thumbnail"), system)
        yield case


def chapter_cases(chapters: Iterable[Result]) -> Iterator[Case]:
    """Of the lines that the step `chapters` wrote."""
    for chapter in chapters:
        evidence = ["## one chapter of a talk", *(" ".join(x.split()) for x in chapter["text"])]
        case = Case(f"{chapter['video']} at {chapter['start']}", evidence)
        for system, name in chapter["names"].items():
            case.add("chapter name", name, system, group=chapter["set"])
        yield case


def save(cases: Iterable[Case], out: Path, key: Path, batches: int) -> None:
    """Deals the cases into the folders out/batch-1, out/batch-2 and so on."""
    if key.resolve().is_relative_to(out.resolve()):
        raise UsageError(f"{key}: keep the key outside {out}, where the judges would see it.")
    if taken := next((path for path in (out, key) if path.exists()), None):
        raise UsageError(f"{taken}: is there already, and verdicts may rest on it.")
    ordered = sorted(cases, key=lambda case: (case.video is None, _id(case.name)))
    if not 1 <= batches <= len(ordered):
        raise UsageError(f"{len(ordered)} videos and chapters cannot fill {batches} batches.")
    entries = []
    with files.atomic(out) as scratch:
        for number, case in enumerate(progress.bar(ordered, label="Pooling", unit="case")):
            stem = Path(f"batch-{number % batches + 1}", f"{number + 1:03}")
            (scratch / stem.parent).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(STANDARD, scratch / stem.with_name(STANDARD.name))
            _save_case(case, scratch / stem)
            entries += [{**entry, "file": f"{stem}.txt"} for entry in case.key]
        files.write_json(key, {"format_version": KEY_FORMAT, "entries": entries})


def _save_case(case: Case, stem: Path) -> None:
    lines = []
    for number, page in enumerate(contact_sheets(case.video) if case.video else (), 1):
        page.save(file := stem.with_name(f"{stem.name}-{number}.png"), compress_level=1)
        lines.append(f"contact sheet: {file.name}")
    for identifier, file in case.thumbnails.items():
        with Image.open(file) as image:
            shrunk(image).save(stem.with_name(f"{identifier}.png"), compress_level=1)
    lines += case.evidence
    for heading, texts in sorted(case.texts.items(), reverse=True):
        lines += ["", f"## {heading}", *(f"{x}  {text}" for x, text in sorted(texts.items()))]
    stem.with_suffix(".txt").write_text("\n".join([*lines, ""]), "utf-8", errors="replace")


def _evidence(heard: Result, annotation: Mapping[str, Any] | None) -> Iterator[str]:
    speech, english = heard.get("speech", []), heard.get("english", [])
    yield from ("", "## transcript, by a machine" if speech else "## no speech was heard")
    yield from (_timed(**line) for line in speech)
    if english and english != speech:
        yield from ("", "## its English, by a machine", *(_timed(**line) for line in english))
    if annotation:
        yield from ("", "## what people wrote of it")
        for (start, end), text in zip(
            annotation["timestamps"], annotation["sentences"], strict=True
        ):
            yield _timed(start, end, text)


def _timed(start: float, end: float, text: str) -> str:
    return f"[{start:.0f}-{end:.0f} s] {' '.join(text.split())}"


def _id(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]
