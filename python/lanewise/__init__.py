"""Check, profile and tune GPU kernels with no GPU. See docs/profile/python.md.

The analysis is all in lanewise's C library. This package passes it arrays, and reads its reports.

Under `lanewise profile` it is imported before pytest, which needs to be told: PYTEST_DONT_REWRITE.
"""

from lanewise._commands import check, profile, tune
from lanewise._results import Advice, Error, Finding, Launch, Report
from lanewise._session import Session, triton
from lanewise._sweep import Trial, sweep

__all__ = [
    "Advice",
    "Error",
    "Finding",
    "Launch",
    "Report",
    "Session",
    "Trial",
    "check",
    "profile",
    "sweep",
    "triton",
    "tune",
]
