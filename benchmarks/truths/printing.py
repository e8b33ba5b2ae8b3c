"""The report as Markdown tables, and the list of titles that are still to be read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from benchmarks.truths.figures import Judged
from benchmarks.truths.judging import verdict_line


def tables(report: Mapping[str, Any]) -> str:
    """All of `report`, but for each source's own reliability."""
    parts = report["titles"].items()
    sources = [
        {"part": part, "source": source, **_cells(row)}
        for part, rows in parts
        for source, row in rows.items()
    ]
    bands = [
        {
            "part": part,
            "confidence": f"{band['from']} to {band['to']}",
            "titles": band["titles"],
            "mean confidence": _percent(band["confidence"]),
            "names the subject": _percent(band["names"]),
        }
        for part, rows in parts
        for band in rows["all"]["reliability"]
    ]
    blocks = [table(rows) for rows in (sources, bands) if rows]
    return "\n\n".join([*blocks, "\n".join(_notes(report))])


def unread(titles: Iterable[Judged]) -> Iterator[str]:
    """For each title with no verdict, the rules' guess as a verdict's line, and the evidence."""
    for item, answer, judgement, _ in titles:
        if not judgement.read:
            yield verdict_line(item, answer.title, judgement)
            if judgement.unsupported:
                yield f"#   unsupported: {' '.join(judgement.unsupported)}"
            yield from (f"#   {sentence}" for sentence in dict.fromkeys(item.sentences))


def _cells(row: Mapping[str, Any]) -> dict[str, object]:
    def share(key: str) -> str:
        return f"{row[key]} ({row[key] / row['titles']:.0%})"

    return {
        "titles": row["titles"],
        "read": row["read"],
        "names the subject": share("names"),
        "only broad": row["broad"],
        "false": share("false"),
        "names, not false": share("names_and_true"),
        "no warning": _percent(row["no_warning"]),
        "names, if no warning": _percent(row["names_if_no_warning"]),
        '"talking about"': _percent(row["talking_about"]),
        "CPU-s": "-" if row["cpu_seconds"] is None else f"{row['cpu_seconds']:.2f}",
    }


def _notes(report: Mapping[str, Any]) -> Iterator[str]:
    if highlights := report["highlights"]:
        precision = highlights["highlight_mAP"]
        yield (
            f"Highlights of {highlights['videos']} videos: "
            f"mAP {'unknown' if precision is None else f'{precision:.1f}'}; "
            f"on average {highlights['inside_action']:.1f}% of one lies inside the action."
        )
    totals = [rows["all"] for rows in report["titles"].values()]
    read, titles = (sum(row[key] for row in totals) for key in ("read", "titles"))
    rest = " Rules judged the rest: --unread lists them." if read < titles else ""
    yield f"Model-labelled. {read} of the {titles} titles have been read.{rest}"
    if report["untitled"]:
        yield f"{report['untitled']} items have no title, and are left out."


def _percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.0f}%"


def table(rows: Sequence[Mapping[str, object]]) -> str:
    """Markdown. The first two columns are names, and the rest figures."""
    columns = [[heading, *(str(row[heading]) for row in rows)] for heading in rows[0]]
    for place, column in enumerate(columns):
        width = max(map(len, column))
        column[:] = [cell.ljust(width) if place < 2 else cell.rjust(width) for cell in column]
        column.insert(1, "-" * width if place < 2 else ":".rjust(width, "-"))
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))
