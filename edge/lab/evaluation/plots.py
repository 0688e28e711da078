"""A report as pictures."""

import re
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from edge.lab.evaluation.measures import PARTS, RECALLS
from edge.lab.evaluation.runs import Report
from edge.lab.evaluation.tables import condition, titles

# Okabe and Ito's colours, which colour-blind people can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000")
UNSAFE_IN_A_NAME = re.compile(r"[^\w.+-]")
LINES = ("-", "--", "-.", ":")


def save_plots(report: Report, folder: Path) -> None:
    # A dollar sign in a name is not mathematics.
    with mpl.rc_context({"text.parse_math": False, "figure.constrained_layout.use": True}):
        plots = _realignment(report) if "results" not in report else _measures(report)
        for name, figure in plots:
            figure.savefig(folder / f"{UNSAFE_IN_A_NAME.sub('_', name)}.png", dpi=120)


def _measures(report: Report) -> Iterator[tuple[str, Figure]]:
    results = report["results"]
    parts = {part.replace("_", " "): [result[part] or 0 for result in results] for part in PARTS}
    yield "der", _bars(titles(results), parts, "Diarization error, % of speech")

    for role, noise in dict.fromkeys((role, r["snr_db"]) for r in results for role in r["roles"]):
        figure = Figure((5.5, 4.5))
        axes = figure.subplots()
        curves = [r for r in results if r["snr_db"] == noise and role in r["roles"]]
        for result, colour, line in zip(curves, cycle(COLOURS), cycle(LINES), strict=False):
            precision = result["roles"][role]["precision"]
            axes.plot(RECALLS, precision, line, color=colour, label=result["method"])
        axes.set(title=f"{role}, {condition(noise)}", xlabel="Recall", ylabel="Precision")
        axes.set(xlim=(0, 1), ylim=(0, 1.02))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower left")
        yield f"precision-recall-{role}-{condition(noise).replace(' dB', 'db')}", figure


def _realignment(report: Report) -> Iterator[tuple[str, Figure]]:
    if rows := report.get("realignment"):
        names = [f"Case {row['case']}, {row['prior']}" for row in rows]
        errors = {"confusion": [row["speaker_error"] for row in rows]}
        yield "speaker-error", _bars(names, errors, "Speaker error, % of speech")


def _bars(names: list[str], parts: dict[str, list[float]], title: str) -> Figure:
    figure = Figure((7, 1.5 + 0.28 * len(names)))
    axes, left = figure.subplots(), np.zeros(len(names))
    for (part, shares), colour in zip(parts.items(), COLOURS, strict=False):
        axes.barh(names, 100 * np.array(shares), left=left, color=colour, label=part)
        left += 100 * np.array(shares)
    axes.invert_yaxis()
    axes.set_xlabel(title)
    figure.legend(loc="outside upper center", ncols=len(parts))
    return figure
