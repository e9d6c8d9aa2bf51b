"""One row of the table of instructions."""

import itertools
from collections.abc import Callable
from typing import NamedTuple


class Case(NamedTuple):
    """PTX that reads the registers a, b, c and f, and writes d, and perhaps e.

    `types` names the types of the sources and of the results, as in "f32 f32 -> pred". `result`
    takes the sources' values. It returns None where the manual leaves the result open.
    """

    text: str
    types: str
    result: Callable
    since: int = 75
    until: int = 999
    takes_constants: bool = True
    across_lanes: bool = False  # `result` takes a lane's number, and each source of all 32 lanes


class Near(NamedTuple):
    """The result of an approximation."""

    value: float
    error: float


def spellings(*choices):
    """Every way to take one modifier from each group, where "-" stands for none."""
    for chosen in itertools.product(*(group.split() for group in choices)):
        yield "".join(f".{word}" for word in chosen if word != "-")


def each_element(function):
    """Applies a function to scalars, or to each element of packed values."""
    return lambda *v: tuple(map(function, *v)) if isinstance(v[0], tuple) else function(*v)


def simple(opcode, types, result, since=75, until=999):
    """One instruction, whose operands are d and then the sources in order."""
    count = len(types.partition("->")[0].split())
    return Case(f"{opcode} d, {', '.join('abcf'[:count])};", types, result, since, until)


def uniform(opcode, kind, count, result, since=75):
    """The same, where all operands have one type."""
    return simple(opcode, f"{kind} " * count + f"-> {kind}", each_element(result), since)
