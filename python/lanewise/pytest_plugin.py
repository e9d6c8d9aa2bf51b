"""The fixture `lanewise_gpu`, for testing kernels with no GPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest

import lanewise
from lanewise._commands import Code


class Gpu:
    """Runs kernels on one modelled card, and fails the test if one faults or has a race."""

    def __init__(self, target: str) -> None:
        self.target = target

    def profile(self, code: Code, **options: Any) -> lanewise.Report:
        """As `lanewise.profile`."""
        __tracebackhide__ = True
        return _without_errors(lanewise.profile(code, **self._with_defaults(options)))

    @contextmanager
    def triton(self, **options: Any) -> Iterator[lanewise.Session]:
        """As `lanewise.triton`."""
        __tracebackhide__ = True
        with lanewise.triton(**self._with_defaults(options)) as session:
            yield session
        _without_errors(session.report)

    def _with_defaults(self, options: dict[str, Any]) -> dict[str, Any]:
        return {"target": self.target, "advice": False, **options}


def _without_errors(report: lanewise.Report) -> lanewise.Report:
    __tracebackhide__ = True
    if report.errors:
        pytest.fail("\n".join(f"{e.file}:{e.line}: {e.message} [{e.rule}]" for e in report.errors))
    return report


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--lanewise-target",
        default="a100",
        metavar="CARD",
        help="the card that the fixture lanewise_gpu models (default: a100)",
    )


@pytest.fixture
def lanewise_gpu(request: pytest.FixtureRequest) -> Gpu:
    """A modelled GPU, with `profile` for a CUDA kernel and `triton` for Triton's."""
    return Gpu(request.config.getoption("--lanewise-target"))
