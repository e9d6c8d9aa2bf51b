"""cvt, between every pair of types."""

import itertools
import math
from functools import partial

from .case import Case, each_element, simple, spellings
from .values import MODES, clamp, flushed, largest, limits, rounded, type_of

INTEGERS = ("u8", "s8", "u16", "s16", "u32", "s32", "u64", "s64")
FLOATS = ("f16", "bf16", "f32", "f64")
WHOLE = {"rni": round, "rzi": math.trunc, "rmi": math.floor, "rpi": math.ceil}


def conversion(modifiers, to, source, function):
    since = 90 if "bf16" in (to, source) else 75
    return simple(f"cvt{modifiers}.{to}.{source}", f"{source} -> {to}", function, since)


def to_integer(to, source, words, a):
    if math.isnan(a):
        bits = type_of(to).bits
        return 1 << bits - 1 if source == "f64" or bits == 64 else 0
    a = flushed(a) if "ftz" in words else a
    return clamp(WHOLE[words[0]](a) if math.isfinite(a) else a, to)


def to_float(to, source, words, a):
    if "ftz" in words and source == "f32":
        # ptxas leaves .ftz out of a conversion to a half, though the manual has it apply.
        if to == "f16" and flushed(a) != a and words[0] in ("rm", "rp"):
            return None
        a = flushed(a)
    if words and words[0] in WHOLE and math.isfinite(a):
        a = math.copysign(WHOLE[words[0]](a), a)
    value = rounded(a, to, words[0] if words and words[0] in (*MODES, "rna") else "rn")
    if "ftz" in words and to == "f32":
        value = flushed(value)
    if "sat" in words:
        return min(value, 1.0) if value > 0 else 0.0
    if "satfinite" in words and math.isinf(value):
        value = math.copysign(largest(to), value)
    if math.isnan(value) and to in ("e2m1", "e2m3", "e3m2"):
        return largest(to)
    return 0.0 if "relu" in words and value <= 0 else value


def family(function, to, source, *choices):
    for modifiers in spellings(*choices):
        words = modifiers.split(".")[1:]
        yield conversion(modifiers, to, source, partial(function, to, source, words))


def with_integers():
    for to, source in itertools.product(INTEGERS, INTEGERS):
        yield conversion("", to, source, int)
        if any(clamp(x, to) != x for x in limits(source)):
            yield conversion(".sat", to, source, partial(clamp, kind=to))
    for whole, real in itertools.product(INTEGERS, FLOATS):
        if real == "bf16" and whole[1:] == "8":
            continue
        yield from family(
            to_integer, whole, real, " ".join(WHOLE), "- ftz" if real == "f32" else "-"
        )
        yield from family(to_float, real, whole, " ".join(MODES))
        if real != "bf16":
            yield from family(to_float, real, whole, "rn", "sat")
    # ptxas folds the choice of a byte or a half into the conversion.
    for kind, start in ("u8", 8), ("s8", 24), ("u16", 16), ("s16", 16):
        bits = type_of(kind).bits
        yield Case(
            f"shr.b32 a, a, {start}; cvt.rn.f32.{kind} d, a;",
            f"{kind}x{32 // bits} -> f32",
            lambda a, index=start // bits: float(a[index]),
        )
    for kind in "u16", "s16":
        yield simple(
            f"cvt.pack.sat.{kind}.s32",
            f"s32 s32 -> {kind}x2",
            lambda a, b, kind=kind: (clamp(b, kind), clamp(a, kind)),
        )
    for kind in "u8", "s8", "u4", "s4", "u2", "s2":
        yield simple(f"cvt.pack.sat.{kind}.s32.b32", "s32 s32 b32 -> b32", partial(pack, kind))
    for kind in "u8", "s8":
        yield Case(
            f".reg.b32 x, y; cvt.rni.s32.f32 x, a; cvt.rni.s32.f32 y, b;"
            f"cvt.pack.sat.{kind}.s32.b32 d, x, y, c;",
            "f32 f32 b32 -> b32",
            lambda a, b, c, kind=kind: pack(
                kind, *(to_integer("s32", "f32", ["rni"], x) for x in (a, b)), c
            ),
        )


def pack(kind, a, b, c):
    size = 1 << type_of(kind).bits
    return (c * size + clamp(a, kind) % size) * size + clamp(b, kind) % size


def packing(to, since, *choices):
    """Two floats become a pair, with the first in the upper part."""
    for modifiers in spellings(*choices):
        convert = partial(to_float, to, "f32", modifiers.split(".")[1:])
        yield simple(
            f"cvt{modifiers}.{to}x2.f32",
            f"f32 f32 -> {to}x2",
            lambda a, b, convert=convert: (convert(b), convert(a)),
            since,
        )


def scale_of(mode, finite, a):
    """The encoding of a power of two as a ue8m0."""
    if not math.isfinite(a):
        return 254 if finite and math.isinf(a) else 255
    fraction, exponent = math.frexp(abs(a))
    power = exponent - 1 + (mode == "rp" and fraction > 0.5) if a else -127
    return min(max(power + 127, 0), 254 if finite else 255)


def small_floats():
    for kind, since in ("e4m3", 89), ("e5m2", 89), ("e2m3", 100), ("e3m2", 100):
        yield from packing(kind, since, "rn", "satfinite", "- relu")
        for relu in spellings("- relu"):
            convert = each_element(partial(to_float, "f16", kind, ["rn", relu[1:]]))
            yield simple(f"cvt.rn{relu}.f16x2.{kind}x2", f"{kind}x2 -> f16x2", convert, since)
    for kind, relu in itertools.product(("e4m3", "e5m2"), spellings("- relu")):
        convert = each_element(partial(to_float, kind, "f16", ["rn", "satfinite", relu[1:]]))
        yield simple(f"cvt.rn.satfinite{relu}.{kind}x2.f16x2", f"f16x2 -> {kind}x2", convert, 89)
    for case in packing("e2m1", 100, "rn", "satfinite", "- relu"):
        yield case._replace(text=f".reg.b8 t; {case.text.replace(' d,', ' t,')} cvt.u16.u8 d, t;")
    for relu in spellings("- relu"):
        yield Case(
            f".reg.b8 t; cvt.u8.u16 t, a; cvt.rn{relu}.f16x2.e2m1x2 d, t;",
            "e2m1x2 -> f16x2",
            each_element(partial(to_float, "f16", "e2m1", ["rn", relu[1:]])),
            since=100,
        )
    for modifiers in spellings("rz rp", "- satfinite"):
        scale = partial(scale_of, modifiers[1:3], "satfinite" in modifiers)
        opcode = f"cvt{modifiers}.ue8m0x2"
        yield simple(f"{opcode}.f32", "f32 f32 -> u8x2", lambda a, b, f=scale: (f(b), f(a)), 100)
        yield simple(f"{opcode}.bf16x2", "bf16x2 -> u8x2", each_element(scale), 100)
    power = each_element(lambda a: math.nan if a == 255 else 2.0 ** (a - 127))
    yield simple("cvt.rn.bf16x2.ue8m0x2", "u8x2 -> bf16x2", power, 100)


def merges():
    """ptxas folds the joining of two results, or the choice of a part, into a conversion."""
    yield Case(
        ".reg.b16 x, y; cvt.rn.relu.f16.f32 x, a; cvt.rn.satfinite.f16.f32 y, b;mov.b32 d, {x, y};",
        "f32 f32 -> f16x2",
        lambda a, b: (
            to_float("f16", "f32", ["relu"], a),
            to_float("f16", "f32", ["satfinite"], b),
        ),
        since=80,
    )
    for kind, bits, since in ("e4m3", 16, 89), ("e2m1", 8, 100):
        convert, opcode = (
            partial(to_float, kind, "f32", ["satfinite"]),
            f"cvt.rn.satfinite.{kind}x2.f32",
        )
        yield Case(
            f".reg.b{bits} x, y; {opcode} x, b, a; {opcode} y, f, c; mov.b{2 * bits} d, {{x, y}};",
            f"f32 f32 f32 f32 -> {kind}x4",
            lambda *v, convert=convert: tuple(map(convert, v)),
            since,
        )
        yield Case(
            f".reg.b{bits} x, y; mov.b{2 * bits} {{x, y}}, a; cvt.rn.f16x2.{kind}x2 d, y;",
            f"{kind}x4 -> f16x2",
            lambda a: a[2:],
            since,
        )


def between_floats():
    for to, source in itertools.product(FLOATS, FLOATS):
        narrows = type_of(to).bits < type_of(source).bits or {to, source} == {"f16", "bf16"}
        modes = " ".join(MODES if narrows else ["-", *WHOLE] if to == source else "-")
        flushes = "- ftz" if "f32" in (to, source) else "-"
        yield from family(
            to_float, to, source, modes, flushes, "-" if "bf16" in (to, source) else "- sat"
        )
    for kind in "f16", "bf16":
        yield from packing(kind, 80, "rn rz", "- relu", "- satfinite")
        for case in family(to_float, kind, "f32", "rn rz", "- relu", "- satfinite"):
            yield case._replace(since=80)
    for case in family(to_float, "tf32", "f32", "rn rz", "- satfinite", "- relu"):
        yield case._replace(since=100 if "satfinite" in case.text else 90)
    for case in family(to_float, "tf32", "f32", "rna", "- satfinite"):
        yield case._replace(since=80)
    yield from small_floats()
    yield from merges()
