"""A report as tables of text."""

from collections.abc import Iterator, Sequence

from edge.lab.evaluation.measures import PARTS
from edge.lab.evaluation.runs import Report

Row = Sequence[str]


def condition(snr_db: float | None) -> str:
    return "clean" if snr_db is None else f"{snr_db:g} dB"


def titles(results: Sequence[Report]) -> list[str]:
    noisy = any(result["snr_db"] is not None for result in results)
    return [each["method"] + noisy * f", {condition(each['snr_db'])}" for each in results]


def measures_table(report: Report) -> str:
    """A row for each method and noise. With only one such row, each recording gets one too."""
    results = report["results"]
    roles = list(dict.fromkeys(role for result in results for role in result["roles"]))
    named = [(each["name"], each) for each in results[0]["recordings"]]
    named = named if len(results) == 1 and len(named) > 1 else []
    named += zip(titles(results), results, strict=True)
    header = ["", "DER", *(part.replace("_", " ") for part in PARTS), "turns found"]
    rows = [
        [
            name,
            *(_share(figures[key]) for key in ("der", *PARTS, "turns_found")),
            *(_number(figures["roles"].get(role, {}).get("ap")) for role in roles),
        ]
        for name, figures in named
    ]
    return _aligned([[*header, *(f"{role} AP" for role in roles)], *rows])


def gaze_paper_tables(report: Report) -> Iterator[str]:
    results = {(result["method"], result["snr_db"]): result for result in report["results"]}
    methods, noises = (list(dict.fromkeys(key[n] for key in results)) for n in (0, 1))
    for number, role in ((2, "presenter"), (3, "audience")):
        chosen = {key: result["roles"].get(role, {}) for key, result in results.items()}
        rows = [
            [m, *(_number(chosen.get((m, n), {}).get("ap_11_point")) for n in noises)]
            for m in methods
        ]
        title = f"Table {number}: 11-point average precision for the {role}"
        yield _aligned([["", *map(condition, noises)], *rows], title)


def role_paper_tables(report: Report) -> Iterator[str]:
    if "transitions" in report:
        roles, table = report["roles"], report["transitions"]
        rows = [
            [role, *(_number(p, 2) for p in row)] for role, row in zip(roles, table, strict=True)
        ]
        yield _aligned([["", *roles], *rows], "Table 2: the next role, after each role")
        rows = [
            [r["prior"], _number(r["roles"], 2), _number(r["people"], 2)]
            for r in report["perplexity"]
        ]
        title = f"Perplexity on {report['test_turns']} test turns"
        yield _aligned([["", "over roles", "over the other people"], *rows], title)
    for case in (1, 2) if "realignment" in report else ():
        rows = [
            [r["prior"], _share(r["speaker_error"], 2), _share(r["gain"]), str(r["better"])]
            for r in report["realignment"]
            if r["case"] == case
        ]
        how = "given" if case == 1 else f"by Eq. 8, {_share(report['roles_right'])} of them right"
        header = ["", "speaker error", "gain", f"better, of {report['recordings']}"]
        yield _aligned([header, *rows], f"Table {case + 3}: Case {case}, roles {how}")


def _share(value: float | None, decimals: int = 1) -> str:
    return "-" if value is None else f"{value:.{decimals}%}"


def _number(value: float | None, decimals: int = 3) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"


def _aligned(rows: Sequence[Row], title: str = "") -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]
    return "\n".join([title, *lines] if title else lines)
