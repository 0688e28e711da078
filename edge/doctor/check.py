"""One finding, and how findings are shown."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

LISTENING_SECONDS = 5.0

Verdict = Literal["ok", "warning", "failed", "skipped"]


class Check(NamedTuple):
    name: str
    verdict: Verdict
    finding: str
    remedy: str | None = None

    @classmethod
    def of(
        cls, name: str, faults: Sequence[str], otherwise: str, verdict: Verdict = "failed"
    ) -> "Check":
        """Each fault is a cause, a semicolon and its remedy, as all our messages are."""
        if not faults:
            return cls(name, "ok", otherwise)
        causes, _, remedies = zip(*(fault.partition("; ") for fault in faults), strict=True)
        remedy = ", and ".join(filter(None, remedies)) or "put that right, and restart the box"
        return cls(name, verdict, ", and ".join(causes), remedy)

    def lines(self) -> list[str]:
        first = f"{self.verdict:8}{self.name:12}{self.finding}"
        return [first, f"{'':20}Remedy: {self.remedy}"] if self.remedy else [first]


def as_report(checks: Sequence[Check]) -> dict[str, Any]:
    healthy = all(check.verdict != "failed" for check in checks)
    return {"healthy": healthy, "checks": [check._asdict() for check in checks]}
