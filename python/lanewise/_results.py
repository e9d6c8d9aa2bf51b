"""A report as objects. Each has `json`, which docs/reference/json.md describes in full."""

import html
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: str
    message: str
    file: str
    line: int
    json: Json = field(repr=False)


@dataclass(frozen=True)
class Advice:
    kind: str
    message: str
    speedup: float
    file: str | None
    line: int | None
    json: Json = field(repr=False)


@dataclass(frozen=True)
class Launch:
    """One launch. In a session, it is the first of those with its kernel and shape."""

    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    sampled: bool
    duration_ns: float | None
    """The cycle model's estimate, or None if there is no timing."""
    counts: dict[str, int] = field(repr=False)
    """Exact, for the blocks that ran."""
    advice: list[Advice] = field(repr=False)
    json: Json = field(repr=False)


def _read_launch(j: Json) -> Launch:
    advice = [
        Advice(a["kind"], a["message"], a["speedup"], a["file"], a["line"], a)
        for a in j.get("advice", [])
    ]
    shape = tuple(j["grid"]), tuple(j["block"])
    duration = (j.get("estimates") or {}).get("duration_ns")
    return Launch(j["kernel"], *shape, j["sampled"], duration, j["counts"], advice, j)


@dataclass(frozen=True, repr=False)
class Report:
    """What a command found. Printing it gives the command line's text."""

    json: Json
    text: str
    html: str | None = None
    """A page that stands alone, if the command was given `html=True` or ran in a notebook."""
    patch: str | None = None
    """From `tune`: a unified diff of the edits that keep the results bit for bit."""

    @property
    def findings(self) -> list[Finding]:
        return [
            Finding(f["rule"], f["severity"], f["message"], f["file"], f["line"], f)
            for f in self.json.get("findings", [])
        ]

    @property
    def errors(self) -> list[Finding]:
        """The findings that mean wrong results, such as races."""
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def launches(self) -> list[Launch]:
        """The costliest comes first."""
        return [_read_launch(launch) for launch in self.json.get("launches", [])]

    @property
    def duration_ns(self) -> float:
        """The estimated time of all the launches together."""
        launches = self.launches
        if not launches or any(launch.duration_ns is None for launch in launches):
            raise Error("the report has no modelled time, or none for one of its launches", self)
        totals = [launch.json.get("total", launch.json) for launch in launches]
        return float(sum(total["estimates"]["duration_ns"] for total in totals))

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str | None:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        return self.html and (
            f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(self.html)}" '
            'style="width: 100%; height: 45em; border: 0"></iframe>'
        )


class Error(RuntimeError):
    """An input did not compile or run, or a kernel faulted. `report` has any other results."""

    def __init__(self, message: str, report: Report | None = None) -> None:
        super().__init__(message)
        self.report = report
