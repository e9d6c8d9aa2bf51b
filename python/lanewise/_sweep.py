"""Profiles every combination of some parameters."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from lanewise._results import Error, Report

if TYPE_CHECKING:
    from concurrent.futures import Executor


@dataclass(frozen=True)
class Trial:
    parameters: dict[str, Any]
    duration_ns: float
    """The estimated time. It is infinite if there is an error."""
    error: str | None = None
    """Why this combination did not compile or run, or what makes its results wrong."""
    report: Report | None = field(default=None, repr=False)


def _try(function: Callable[..., Report], parameters: dict[str, Any]) -> Trial:
    try:
        report = function(**parameters)
        if report.errors:
            return Trial(parameters, math.inf, report.errors[0].message, report)
        return Trial(parameters, report.duration_ns, None, report)
    except Error as error:
        return Trial(parameters, math.inf, str(error), error.report)


def sweep(
    function: Callable[..., Report],
    parameters: Mapping[str, Sequence[Any]],
    executor: "Executor | None" = None,
) -> list[Trial]:
    """Calls `function` with each combination as keywords, and returns the trials, fastest first.

    With an executor the calls are submitted to it, and otherwise they are made in turn.
    """
    combinations = [
        dict(zip(parameters, values, strict=True))
        for values in itertools.product(*parameters.values())
    ]
    if executor is None:
        trials = [_try(function, combination) for combination in combinations]
    else:
        futures = [executor.submit(_try, function, combination) for combination in combinations]
        trials = [future.result() for future in futures]
    return sorted(trials, key=lambda trial: trial.duration_ns)
