"""Floating-point arithmetic of every width, and comparisons of every type."""

import itertools
import math
import operator
from functools import partial

from .case import Case, Near, each_element, simple, spellings, uniform
from .integers import KINDS, RELATIONS
from .values import FORMATS, flushed, fused, is_negative, product, quotient, root, rounded, type_of

ROUNDING = "rn rz rm rp"
OPERATIONS = {
    "add": (2, lambda a, b, **how: fused(a, 1.0, b, **how)),
    "sub": (2, lambda a, b, **how: fused(b, -1.0, a, **how)),
    "mul": (2, product),
    "fma": (3, fused),
    "div": (2, quotient),
    "rcp": (1, partial(quotient, 1.0)),
    "sqrt": (1, root),
}


def modified(function, modifiers, kind, divides=False):
    """Adds the effects of .ftz, .sat and .relu to a function."""
    words = modifiers.split(".")

    def result(*sources):
        if "ftz" in words:
            value = flushed(function(*(flushed(x, kind) for x in sources)), kind)
            # The manual does not say whether a quotient is flushed before it is rounded up to
            # the least normal number. ptxas's routine does so.
            if divides and abs(value) == 2.0**-126:
                return None
        else:
            value = function(*sources)
        if "sat" in words:
            return min(value, 1.0) if value > 0 else 0.0
        return 0.0 if "relu" in words and value <= 0 else value

    return result


def rounding(name, kind, *choices, since=75):
    count, function = OPERATIONS[name]
    element = type_of(kind).element
    for modifiers in spellings(*choices):
        exact = partial(function, kind=element, mode=modifiers[1:3])
        yield uniform(
            f"{name}{modifiers}.{kind}",
            kind,
            count,
            modified(exact, modifiers, element, name == "div"),
            since,
        )


def extreme(name, modifiers, *sources):
    numbers = [abs(x) if "abs" in modifiers else x for x in sources if not math.isnan(x)]
    if not numbers or ("NaN" in modifiers and len(numbers) < len(sources)):
        return math.nan
    value = (min if name == "min" else max)(numbers, key=lambda x: (x, not is_negative(x)))
    return -value if "xorsign" in modifiers and sum(map(is_negative, sources)) == 1 else value


def extremes(kind, count, *choices, since=75):
    for name, modifiers in itertools.product(("min", "max"), spellings(*choices)):
        needs = max(since, 86 if "xorsign" in modifiers else 80 if "NaN" in modifiers else 75)
        result = modified(partial(extreme, name, modifiers), modifiers, type_of(kind).element)
        yield uniform(f"{name}{modifiers}.{kind}", kind, count, result, needs)
        if count == 2 and "xorsign" not in modifiers:
            yield Case(
                f"{name}{modifiers}.{kind} d, a, b; {name}{modifiers}.{kind} d, d, c;",
                f"{kind} {kind} {kind} -> {kind}",
                each_element(result),
                needs,
            )


def signs(kind, flushes, since=75):
    element = type_of(kind).element
    for (name, function), modifiers in itertools.product(
        (("abs", abs), ("neg", operator.neg)), spellings(flushes)
    ):
        yield uniform(
            f"{name}{modifiers}.{kind}", kind, 1, modified(function, modifiers, element), since
        )
    # ptxas folds these into the operands of the last instruction.
    yield Case(
        f"abs.{kind} d, a; neg.{kind} d, d; neg.{kind} c, c; fma.rn.{kind} d, d, b, c;",
        f"{kind} {kind} {kind} -> {kind}",
        each_element(lambda a, b, c: fused(-abs(a), b, -c, element)),
        since,
    )


def classes(kind):
    least = 2.0 ** FORMATS[kind].least
    tests = {
        "finite": math.isfinite,
        "infinite": math.isinf,
        "number": lambda a: not math.isnan(a),
        "notanumber": math.isnan,
        "normal": lambda a: not a or least <= abs(a) < math.inf,
        "subnormal": lambda a: 0 < abs(a) < least,
    }
    for name, test in tests.items():
        yield simple(f"testp.{name}.{kind}", f"{kind} -> pred", test)
    yield uniform(f"copysign.{kind}", kind, 2, lambda a, b: math.copysign(b, a))


def arithmetic():
    for name in OPERATIONS:
        saturates = name in ("add", "sub", "mul", "fma")
        yield from rounding(name, "f32", ROUNDING, "- ftz", "- sat" if saturates else "-")
        yield from rounding(name, "f64", ROUNDING)
        if saturates:
            yield from rounding(name, "f32x2", ROUNDING, "- ftz", since=100)
    yield from extremes("f32", 2, "- ftz", "- NaN", "- xorsign.abs")
    yield from extremes("f32", 3, "- ftz", "- NaN", "- abs", since=100)
    yield from extremes("f64", 2)
    for kind, flushes in ("f32", "- ftz"), ("f64", "-"):
        yield from signs(kind, flushes)
        yield from classes(kind)
    # ptxas folds a power of two into a product, as in FMUL.D2.
    for scale, bits in (0.5, "0f3F000000"), (4.0, "0f40800000"):
        yield Case(
            f"mul.ftz.f32 d, a, {bits}; mul.ftz.f32 d, d, b;",
            "f32 f32 -> f32",
            lambda a, b, scale=scale: (
                flushed(product(a * scale, flushed(b), "f32")) if 1e-30 < abs(a) < 1e30 else None
            ),
        )
    # One float stands for both of a pair.
    yield Case(
        ".reg.b64 t; mov.b64 t, {b, b}; fma.rn.f32x2 d, a, t, c;",
        "f32x2 f32 f32x2 -> f32x2",
        lambda a, b, c: tuple(fused(x, b, y, "f32") for x, y in zip(a, c, strict=True)),
        since=100,
    )
    yield Case(
        ".reg.b32 x, y; mov.b64 {x, y}, a; mov.b64 d, {y, x}; add.rn.f32x2 d, d, b;",
        "f32x2 f32x2 -> f32x2",
        lambda a, b: tuple(fused(x, 1.0, y, "f32") for x, y in zip(a[::-1], b, strict=True)),
        since=100,
    )


def mixed(kind, modifiers):
    how = {"kind": "f32", "mode": modifiers[1:3]}
    for name in "add", "sub", "fma":
        count, function = OPERATIONS[name]
        yield simple(
            f"{name}{modifiers}.f32.{kind}",
            f"{kind} " * (count - 1) + "f32 -> f32",
            modified(partial(function, **how), modifiers, "f32"),
            since=100,
        )


def halves():
    for kind, brain in ("f16", "bf16"), ("f16x2", "bf16x2"):
        for name in "add", "sub", "mul", "fma":
            yield from rounding(name, kind, "rn", "- ftz", "- sat")
            yield from rounding(name, brain, "rn", since=80 if name == "fma" else 90)
        yield from rounding("fma", kind, "rn", "- ftz", "relu", since=80)
        yield from rounding("fma", brain, "rn", "relu", since=80)
        yield from extremes(kind, 2, "- ftz", "- NaN", "- xorsign.abs", since=80)
        yield from extremes(brain, 2, "- NaN", "- xorsign.abs", since=80)
        yield from signs(kind, "- ftz")
        yield from signs(brain, "-", since=80)
    for kind, modifiers in itertools.product(("f16", "bf16"), spellings(ROUNDING, "- sat")):
        yield from mixed(kind, modifiers)
    # This is a step of a complex product, for which ptxas has the operand form .H0_NH1.
    for kind in "f16", "bf16":
        yield Case(
            f".reg.b16 x, y; mov.b32 {{x, y}}, a; neg.{kind} y, y; mov.b32 d, {{y, x}};"
            f"fma.rn.{kind}x2 d, b, d, c;",
            f"{kind}x2 {kind}x2 {kind}x2 -> {kind}x2",
            lambda a, b, c, kind=kind: (
                fused(b[0], -a[1], c[0], kind),
                fused(b[1], a[0], c[1], kind),
            ),
            since=80,
        )
    # ptxas folds the choice of halves into operands.
    for kind, (low, high) in itertools.product(("f16", "bf16"), ((0, 0), (1, 1), (1, 0))):
        yield Case(
            f".reg.b16 h<2>; mov.b32 {{h0, h1}}, a; mov.b32 d, {{h{low}, h{high}}};"
            f"fma.rn.{kind}x2 d, d, b, c;",
            f"{kind}x2 {kind}x2 {kind}x2 -> {kind}x2",
            lambda a, b, c, kind=kind, low=low, high=high: (
                fused(a[low], b[0], c[0], kind),
                fused(a[high], b[1], c[1], kind),
            ),
            since=80,
        )


def logarithm(a):
    return math.log2(a) if a > 0 else -math.inf if a == 0 else math.nan


def power(a):
    return math.inf if a > 1000 else 2.0**a


def inverse_root(a):
    return quotient(1.0, root(a, "f64"), "f64")


def approximate(opcode, kind, function, relative, absolute=0.0, count=1, since=75):
    element = type_of(kind).element
    flush = partial(flushed, kind=element) if "ftz" in opcode else float
    least = 2.0 ** (FORMATS[element].least - FORMATS[element].fraction)

    def result(*sources):
        exact = function(*map(flush, sources))
        if exact is None:
            return None
        value = flush(rounded(exact, element))
        # At the least normal number, an error in the last place decides whether to flush.
        slack = 2.0 ** FORMATS[element].least if "ftz" in opcode and value else least
        return Near(value, abs(value) * relative + absolute + slack)

    return uniform(f"{opcode}.{kind}", kind, count, result, since)


def approximations():
    divide = partial(quotient, kind="f64")
    for ftz in spellings("- ftz"):
        yield approximate(f"rcp.approx{ftz}", "f32", partial(divide, 1.0), 2**-23)
        yield approximate(f"sqrt.approx{ftz}", "f32", partial(root, kind="f64"), 2**-23)
        yield approximate(f"rsqrt.approx{ftz}", "f32", inverse_root, 2**-22)
        yield approximate(f"ex2.approx{ftz}", "f32", power, 2**-21)
        yield approximate(f"lg2.approx{ftz}", "f32", logarithm, 2**-22, 2**-22)
        yield approximate(f"div.full{ftz}", "f32", divide, 2**-22, count=2)
        yield approximate(
            f"div.approx{ftz}",
            "f32",
            lambda a, b: divide(a, b) if 2**-126 <= abs(b) <= 2**126 else None,
            2**-22,
            count=2,
        )
        for name, wave in ("sin", math.sin), ("cos", math.cos):
            yield approximate(
                f"{name}.approx{ftz}",
                "f32",
                lambda a, wave=wave: (
                    wave(a) if abs(a) < 7 else None if math.isfinite(a) else math.nan
                ),
                0,
                2**-19,
            )
    yield approximate("tanh.approx", "f32", math.tanh, 2**-11)
    yield approximate("rcp.approx.ftz", "f64", partial(divide, 1.0), 2**-18)
    yield approximate("rsqrt.approx.ftz", "f64", inverse_root, 2**-18)
    yield approximate("rsqrt.approx", "f64", inverse_root, 2**-50)
    for pair in "", "x2":
        yield approximate("tanh.approx", f"f16{pair}", math.tanh, 2**-10)
        yield approximate("ex2.approx", f"f16{pair}", power, 2**-9.9)
        yield approximate("tanh.approx", f"bf16{pair}", math.tanh, 2**-7, since=90)
        yield approximate("ex2.approx.ftz", f"bf16{pair}", power, 2**-7, since=90)


def unordered(a, b):
    return math.isnan(a) or math.isnan(b)


FLOAT_RELATIONS = {
    **{n: lambda a, b, f=f: not unordered(a, b) and f(a, b) for n, f in RELATIONS.items()},
    **{f"{n}u": lambda a, b, f=f: unordered(a, b) or f(a, b) for n, f in RELATIONS.items()},
    "num": lambda a, b: not unordered(a, b),
    "nan": unordered,
}
JOINS = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def comparisons_of(kind, relation, ftz, join):
    element, _, count = type_of(kind)
    flush = partial(flushed, kind=element) if ftz else lambda x: x
    holds = (FLOAT_RELATIONS if element in FORMATS else RELATIONS)[relation]
    since = 90 if element == "bf16" else 75

    def test(a, b):
        return holds(flush(a), flush(b))

    def joined(a, b, c):
        if count == 2:
            return tuple(JOINS[join](x, not c) for x in map(test, a, b))
        return JOINS[join](test(a, b), not c), JOINS[join](not test(a, b), not c)

    single = kind in ("f16", "bf16")
    yield Case(
        f"setp.{relation}.{join}{ftz}.{kind} {'d' if single else 'd|e'}, a, b, !c;",
        f"{kind} {kind} pred -> pred" + " pred" * (not single),
        (lambda *v: joined(*v)[0]) if single else joined,
        since,
    )
    real = kind if element in ("f16", "bf16") else "f32"
    for to, stored, truth in (real, real, 1.0), ("u32", "u16x2" if count == 2 else "u32", -1):
        # The manual has no comparison of two bfloat16s that gives one.
        if to != "bf16":
            result = each_element(lambda a, b, truth=truth: truth if test(a, b) else type(truth)(0))
            yield simple(
                f"set.{relation}{ftz}.{to}.{kind}", f"{kind} {kind} -> {stored}", result, since
            )


def comparisons():
    joins = itertools.cycle(JOINS)
    for kind, relation in itertools.product(KINDS, RELATIONS):
        yield from comparisons_of(kind, relation, "", next(joins))
    for kind in "f32", "f64", "f16", "f16x2", "bf16", "bf16x2":
        flushes = "- ftz" if kind in ("f32", "f16", "f16x2") else "-"
        for ftz, relation in itertools.product(spellings(flushes), FLOAT_RELATIONS):
            yield from comparisons_of(kind, relation, ftz, next(joins))
    for kind in "f16x2", "bf16x2":
        yield Case(
            f"setp.le.{kind} d|e, a, b; and.pred d, d, e; not.pred e, d;",
            f"{kind} {kind} -> pred pred",
            lambda a, b: (both := all(map(operator.le, a, b)), not both),
            since=90 if kind == "bf16x2" else 75,
        )
    for kind in "b16", "b32", "b64":
        yield simple(f"selp.{kind}", f"{kind} {kind} pred -> {kind}", lambda a, b, c: a if c else b)
        for opcode, by, flush in (
            ("slct", "s32", int),
            ("slct", "f32", float),
            ("slct.ftz", "f32", flushed),
        ):
            yield simple(
                f"{opcode}.{kind}.{by}",
                f"{kind} {kind} {by} -> {kind}",
                lambda a, b, c, flush=flush: a if flush(c) >= 0 else b,
            )
    # Selecting floats moves their bits, whatever else is flushed.
    yield Case(
        "setp.gt.ftz.f32 e, c, 0f00000000; selp.f32 d, a, b, e;",
        "f32 f32 f32 -> f32 pred",
        lambda a, b, c: (a if flushed(c) > 0 else b, flushed(c) > 0),
    )
