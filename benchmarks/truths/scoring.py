"""Joining the judges' verdicts to the key, and the tables."""

import collections
import csv
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import scipy.stats

from benchmarks.truths.pooling import KEY_FORMAT
from benchmarks.truths.results import TIMES
from vtg_tf.errors import InputError
from vtg_tf.io import charsets, files

Entry = dict[str, Any]

PEER = "peer"  # The system that times are compared with.
VERDICTS = {
    "title": ("specific", "empty", "false"),
    "description": ("specific", "empty", "false"),
    "sentence": ("true", "repeat", "false"),
    "thumbnail": ("shows", "misses"),
    "chapter name": ("fits", "vague", "wrong"),
}


def read_topics(path: Path) -> dict[str, str]:
    """Each video's `topic` in videos.tsv."""
    rows = csv.DictReader(_lines(path), delimiter="\t", quoting=csv.QUOTE_NONE)
    if not {"name", "topic"} <= set(rows.fieldnames or ()):
        raise InputError(f"{path}: expected the columns name and topic, with tabs between them.")
    return {Path(row["name"]).stem: row["topic"] for row in rows}


def judged(pool: Path, key: Path) -> list[Entry]:
    """The key's entries, each with its `verdict`, which is None where a system gave no text."""
    entries = files.check_format(key, files.read_json(key), KEY_FORMAT)["entries"]
    by_id = {entry["id"]: entry for entry in entries if entry["id"]}
    verdicts: dict[str, str] = {}
    faults = []
    for file in sorted(pool.glob("*/verdicts.txt")):
        for number, line in enumerate(_lines(file), 1):
            if not line.strip():
                continue
            identifier, verdict, *_ = *line.lower().split(), ""
            where = f"{file}, line {number}: {identifier}"
            if identifier not in by_id:
                faults.append(f"{where} is not in the key.")
            elif verdict not in (allowed := VERDICTS[by_id[identifier]["kind"]]):
                faults.append(f"{where} takes one of {', '.join(allowed)}, not {verdict!r}.")
            elif verdicts.setdefault(identifier, verdict) != verdict:
                faults.append(f"{where} has another verdict already.")
    faults += [
        f"{pool / by_id[x]['file']}: {x} has no verdict." for x in by_id if x not in verdicts
    ]
    if faults:
        raise InputError("\n".join(faults))
    return [{**entry, "verdict": verdicts.get(entry["id"])} for entry in entries]


def tables(entries: Sequence[Entry], topics: Mapping[str, str]) -> str:
    """In Markdown. A text that a system failed to give counts in the total alone."""
    parts = []
    for kind in VERDICTS:
        if groups := _groups([entry for entry in entries if entry["kind"] == kind], topics):
            parts.append(_table(f"{kind}s", {x: _shares(kind, groups[x]) for x in groups}))
    if groups := _groups([entry for entry in entries if TIMES[0] in entry], topics):
        times = {name: _times(groups[name], groups.get((name[0], PEER), [])) for name in groups}
        parts.append(_table("CPU-seconds a video", times))
    return "\n\n".join(parts)


def share(count: int, total: int) -> str:
    """With its 95% Wilson interval."""
    if not total:
        return "0 of 0"
    low, high = scipy.stats.binomtest(count, total).proportion_ci(method="wilson")
    return f"{count} of {total}, {count / total:.0%} ({100 * low:.0f} to {100 * high:.0f})"


def _lines(path: Path) -> list[str]:
    return charsets.decode(path, files.read_bytes(path)).splitlines()


def _groups(
    entries: Sequence[Entry], topics: Mapping[str, str]
) -> dict[tuple[str, str], list[Entry]]:
    """By topic and system. A chapter goes by its set, and an unlisted video only under "all"."""
    groups = collections.defaultdict(list)
    for entry in entries:
        for group in {"all", entry.get("group") or topics.get(entry["video"], "all")}:
            groups[group, entry["system"]].append(entry)
    return dict(sorted(groups.items()))


def _shares(kind: str, entries: Sequence[Entry]) -> dict[str, str]:
    counts, total = collections.Counter(entry["verdict"] for entry in entries), len(entries)
    cells = {verdict: share(counts[verdict], total) for verdict in VERDICTS[kind]}
    if kind == "title":
        warned = sum(bool(x["warning"]) for x in entries if x["verdict"] == "false")
        cells["false, with a warning"] = share(warned, counts["false"])
        cells["any, with a warning"] = share(sum(bool(x["warning"]) for x in entries), total)
    if kind == "description":
        cells["nothing false"] = share(counts["specific"] + counts["empty"], total)
    return cells


def _times(entries: Sequence[Entry], peers: Sequence[Entry]) -> dict[str, str]:
    """The ratio is of sums, over the videos that both finished."""
    cells, theirs = {}, {entry["video"]: entry for entry in peers}
    both = [entry for entry in entries if entry["video"] in theirs]
    for field, heading in zip(TIMES, ("to the title", "to the end"), strict=True):
        cells[heading] = f"{sum(entry[field] for entry in entries) / len(entries):.1f}"
        if peer := sum(theirs[entry["video"]][field] for entry in both):
            cells[heading] += f", {sum(entry[field] for entry in both) / peer:.2f} of the peer's"
    return cells


def _table(name: str, rows: Mapping[tuple[str, str], Mapping[str, str]]) -> str:
    def lines() -> Iterator[Sequence[str]]:
        yield (headings := [name, "system", *next(iter(rows.values()))])
        yield ["---"] * len(headings)
        yield from ([*group, *cells.values()] for group, cells in rows.items())

    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines())
