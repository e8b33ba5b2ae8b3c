"""A comparison as the papers' table: text, Markdown, LaTeX, CSV or JSON."""

import dataclasses
import re
from collections.abc import Callable, Sequence

from vtg_tf.evaluation.bootstrap import Estimate
from vtg_tf.evaluation.comparison import Comparison
from vtg_tf.files import json_text
from vtg_tf.metrics.statistic import LOWER_IS_BETTER
from vtg_tf.render.cells import aligned, csv_text, latex_text, markdown_text

_HEADINGS = {
    **{f"Bleu_{order}": f"B@{order}" for order in range(1, 5)},
    "ROUGE_L": "ROUGE-L",
    "Self_BLEU": "Self-BLEU",
    "Div_1": "Div-1",
    "Div_2": "Div-2",
    "highlight_mAP": "HL mAP",
    "highlight_hit@1": "HL hit@1",
    "event_recall": "Recall",
    "event_precision": "Precision",
    "event_recall_0.7": "R@0.7",
}


@dataclasses.dataclass(frozen=True)
class _Cell:
    score: str = "-"
    interval: str = ""
    p_value: str = ""
    is_best: bool = False
    differs: bool = False


def _text(table: Comparison) -> str:
    rows = [["", *_headings(table)]]
    for name, cells in _cells(table).items():
        rows.append([name, *(cell.score + ("*" if cell.differs else "") for cell in cells)])
        for details in ([cell.interval for cell in cells], [cell.p_value for cell in cells]):
            if any(details):
                rows.append(["", *details])
    return f"{aligned(rows)}\n\n" + "\n".join(_caption(table, mark="*")) + "\n"


def _markdown(table: Comparison) -> str:
    def show(cell: _Cell) -> str:
        score = f"**{cell.score}**" if cell.is_best else cell.score
        return f"{score}{'†' if cell.differs else ''} {cell.interval}".strip()

    rows = [
        ["Model", *map(markdown_text, _headings(table))],
        [":--"] + ["--:"] * len(table.metrics),
    ]
    rows += [[markdown_text(name), *map(show, cells)] for name, cells in _cells(table).items()]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"{lines}\n{markdown_text(' '.join(_caption(table, mark='†')))}\n"


def _latex(table: Comparison) -> str:
    def show(cell: _Cell) -> str:
        score = rf"\textbf{{{cell.score}}}" if cell.is_best else cell.score
        return score + (r"$^\dagger$" if cell.differs else "")

    def line(cells: Sequence[str]) -> str:
        return " & ".join(cells) + r" \\"

    body = []
    for name, cells in _cells(table).items():
        # The braces stop a name that starts with [ or * from being read as an option of \\.
        body.append(line([f"{{{latex_text(name)}}}", *map(show, cells)]))
        if any(cell.interval for cell in cells):
            body.append(line(["", *(rf"{{\tiny {cell.interval}}}" for cell in cells)]))
    caption = latex_text(" ".join(_caption(table, mark="A dagger")))
    lines = [
        r"\begin{table*}  % Needs \usepackage{booktabs}.",
        r"\centering",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{l{'c' * len(table.metrics)}}}",
        r"\toprule",
        line(["Model", *map(latex_text, _headings(table))]),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _records(table: Comparison) -> list[dict[str, object]]:
    """One flat, unrounded record for each system."""
    records = []
    for name, report in table.reports.items():
        record: dict[str, object] = {"system": name}
        for metric in table.metrics:
            found = table.estimates[name].get(metric)
            for field, ending in [("score", ""), ("low", "_low"), ("high", "_high")]:
                record[metric + ending] = getattr(found, field, None)
            if table.baseline:
                record[f"{metric}_p"] = getattr(found, "p_value", None)
        facts = {key: value for key, value in report.as_dict().items() if key not in report.scores}
        records.append(record | facts | {"baseline": table.baseline})
    return records


def _csv(table: Comparison) -> str:
    return csv_text(_records(table))


def _json(table: Comparison) -> str:
    return "".join(f"{json_text(record)}\n" for record in _records(table))


_RENDERERS: dict[str, Callable[[Comparison], str]] = {
    "text": _text,
    "markdown": _markdown,
    "latex": _latex,
    "csv": _csv,
    "json": _json,
}
FORMATS = tuple(_RENDERERS)


def render(table: Comparison, format: str) -> str:
    """The table in one of `FORMATS`, with what it takes to read it. Names stay plain text."""
    return _RENDERERS[format](table)


def _headings(table: Comparison) -> list[str]:
    return [_HEADINGS.get(metric, metric) for metric in table.metrics]


def _cells(table: Comparison) -> dict[str, list[_Cell]]:
    def cell(found: Estimate | None, metric: str) -> _Cell:
        if found is None:
            return _Cell()
        column = [row[metric].score for row in table.estimates.values() if metric in row]
        best = min(column) if metric in LOWER_IS_BETTER else max(column)
        p = found.p_value
        return _Cell(
            score=f"{found.score:.2f}",
            interval="" if found.low is None else f"[{found.low:.1f}, {found.high:.1f}]",
            p_value="" if p is None else "p<0.001" if p < 0.001 else f"p={p:.3f}",
            is_best=len(column) > 1 and f"{found.score:.2f}" == f"{best:.2f}",
            differs=p is not None and p < round(1 - table.confidence, 9),
        )

    return {
        name: [cell(row.get(metric), metric) for metric in table.metrics]
        for name, row in table.estimates.items()
    }


def _caption(table: Comparison, *, mark: str) -> list[str]:
    """Sentences that say how the table was made."""
    facts = {name: report.as_dict() for name, report in table.reports.items()}

    def state(key: str) -> str:
        values = {name: str(row[key]) for name, row in facts.items()}
        usual = max(values.values(), key=list(values.values()).count)
        others = [f"{value} for {name}" for name, value in values.items() if value != usual]
        return usual + (f" ({', '.join(others)})" if others else "")

    lines = [
        f"Protocol: {state('protocol')}. Tokenizer: {state('tokenizer')}. "
        f"Split: {state('split')}. Events: {state('events')}. "
        f"Videos: {state('videos_scored')}, with no prediction for {state('videos_missing')}."
    ]
    if lower := [_HEADINGS.get(m, m) for m in table.metrics if m in LOWER_IS_BETTER]:
        lines.append(f"Lower is better for {' and '.join(lower)}.")
    if table.groups > 1:
        unit = "videos" if str(table.groups) == state("videos_scored") else "groups of videos"
        lines.append(
            f"Brackets hold {100 * table.confidence:g}% bootstrap intervals, "
            f"from {table.samples} resamples of {table.groups} {unit}."
        )
        if table.baseline:
            lines.append(
                f"{mark} marks a difference from {table.baseline} with p below "
                f"{1 - table.confidence:.3g} (paired bootstrap, two-sided, uncorrected)."
            )
    return [re.sub(r"\s+", " ", line) for line in lines]
