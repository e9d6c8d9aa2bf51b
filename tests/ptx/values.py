"""PTX's types: their bits, their exact arithmetic, and the values that are tried on each."""

import functools
import math
import random
import re
from fractions import Fraction
from typing import NamedTuple

ROWS = 512
MODES = ("rn", "rz", "rm", "rp")


class Format(NamedTuple):
    exponent: int  # bits
    fraction: int
    largest: int  # the encoding of the largest finite number

    @property
    def least(self):
        """The exponent of the least normal number."""
        return 2 - 2 ** (self.exponent - 1)


FORMATS = {
    "f64": Format(11, 52, 0x7FEFFFFFFFFFFFFF),
    "f32": Format(8, 23, 0x7F7FFFFF),
    "tf32": Format(8, 10, 0x3FBFF),
    "f16": Format(5, 10, 0x7BFF),
    "bf16": Format(8, 7, 0x7F7F),
    "e5m2": Format(5, 2, 0x7B),
    "e4m3": Format(4, 3, 0x7E),
    "e3m2": Format(3, 2, 0x1F),
    "e2m3": Format(2, 3, 0x1F),
    "e2m1": Format(2, 1, 0x7),
}


class Type(NamedTuple):
    element: str
    bits: int  # that each element takes
    count: int

    @property
    def register(self):
        return max(self.bits * self.count, 16)


@functools.cache
def type_of(name):
    element, _, count = name.partition("x")
    sizes = {"pred": 32, "shift": 32, "e2m1": 4}
    bits = sizes.get(element) or (8 if element[0] == "e" else int(re.search(r"\d+", element)[0]))
    return Type(element, bits, int(count or 1))


def signed(x, bits=32):
    return (x + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def limits(kind):
    bits = type_of(kind).bits
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if kind[0] == "s" else (0, (1 << bits) - 1)


def clamp(x, kind):
    least, most = limits(kind)
    return min(max(x, least), most)


def float_of(bits, kind):
    f = FORMATS[kind]
    negative, size = divmod(bits % (2 << f.exponent + f.fraction), 1 << f.exponent + f.fraction)
    field, fraction = divmod(size, 1 << f.fraction)
    if size > f.largest:
        value = math.nan if fraction else math.inf
    else:
        whole = fraction + (bool(field) << f.fraction)
        value = math.ldexp(whole, f.least + max(field - 1, 0) - f.fraction)
    return -value if negative else value


@functools.cache
def largest(kind):
    return float_of(FORMATS[kind].largest, kind)


def decode(bits, name):
    """A number, or for a packed type a tuple of them, the lowest first."""
    element, width, count = type_of(name)
    if count > 1:
        return tuple(decode(bits >> i * width, element) for i in range(count))
    bits %= 1 << width
    if element in FORMATS:
        return float_of(bits >> 13 if element == "tf32" else bits, element)
    return signed(bits, width) if element[0] == "s" and element != "shift" else bits


def bits_of(value, kind):
    """Encodes a finite number that the format has."""
    f = FORMATS[kind]
    exponent = max(math.frexp(value)[1] - 1, f.least) if value else f.least
    size = (exponent - f.least << f.fraction) + int(math.ldexp(abs(value), f.fraction - exponent))
    return size | is_negative(value) << f.exponent + f.fraction


def is_negative(x):
    return math.copysign(1, x) < 0


def rounded(exact, kind, mode="rn"):
    """Rounds an integer, a fraction or a float to a format."""
    if not exact or (isinstance(exact, float) and not math.isfinite(exact)):
        return float(exact)
    f = FORMATS[kind]
    top, bottom = abs(exact).as_integer_ratio()
    exponent = top.bit_length() - bottom.bit_length()
    exponent -= top << max(-exponent, 0) < bottom << max(exponent, 0)
    unit = max(exponent, f.least) - f.fraction
    top, bottom = top << max(-unit, 0), bottom << max(unit, 0)
    whole, rest = divmod(top, bottom)
    outward = mode == ("rp" if exact > 0 else "rm")
    if mode in ("rn", "rna"):
        whole += 2 * rest > bottom or (2 * rest == bottom and (mode == "rna" or whole % 2))
    else:
        whole += outward and rest > 0
    size = math.ldexp(whole, unit) if whole.bit_length() + unit <= 1024 else math.inf
    if size > largest(kind):
        size = math.inf if outward or mode in ("rn", "rna") else largest(kind)
    return size if exact > 0 else -size


@functools.cache
def _exact_sum(a, b, c):
    return Fraction(a) * Fraction(b) + Fraction(c)


def fused(a, b, c, kind, mode="rn"):
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    if exact := _exact_sum(a, b, c):
        return rounded(exact, kind, mode)
    signs = is_negative(a) != is_negative(b), is_negative(c)
    return -0.0 if (any if mode == "rm" else all)(signs) else 0.0


def product(a, b, kind, mode="rn"):
    return fused(a, b, 0.0 if mode == "rm" else -0.0, kind, mode)


def quotient(a, b, kind, mode="rn"):
    if not b:
        return a * math.copysign(math.inf, b)
    if not (a and math.isfinite(a) and math.isfinite(b)):
        return a / b
    return rounded(Fraction(a) / Fraction(b), kind, mode)


def root(a, kind, mode="rn"):
    if not 0 < a < math.inf:
        return math.nan if a < 0 else a
    top, bottom = a.as_integer_ratio()
    return rounded(Fraction(math.isqrt(top * bottom << 400), bottom << 200), kind, mode)


def flushed(x, kind="f32"):
    return math.copysign(0, x) if abs(x) < 2.0 ** FORMATS[kind].least else x


def _float_edges(kind):
    f = FORMATS[kind]
    sign, one, normal = 1 << f.exponent + f.fraction, bits_of(1.0, kind), 1 << f.fraction
    both = [0, 1, normal - 1, normal, one, f.largest, f.largest + 1]
    paired = [*both, *(x | sign for x in both), sign - 1, one + 1, one - 1, one + normal * 3 // 2]
    # These are ties and the ends of ranges, in the types that a value can be converted to.
    others = [0.25, 0.5, 0.75, 1.5, 2.5, 3.5, 5, 7, 7.75, 30, 127.5, 128, 255.5, 256, 448, 464, 480]
    others += [32767.5, 32768, 57344, 61440, 65504, 65519, 65520, 65535.5, 2**31 - 0.5]
    others += [2.0**n for n in (31, 32, 63, 64, 126, 127, -10, -15, -17, -24, -25, -127, -150)]
    others += [1 + 2.0**-n + tail for n in (3, 4, 8, 11, 24) for tail in (0, 2.0**-40)]
    others += [1 + 3 * 2.0**-n for n in (4, 8, 11)]
    others = [bits_of(rounded(x, kind, "rz"), kind) for x in others]
    return paired, [*others, *(x | sign for x in others), 2 * sign - 1]


def _integer_edges(bits):
    top = 1 << bits - 1
    paired = [0, 1, 2, 7, 0x7F, 0x80, 0xFF, top - 1, top, top + 1, -1, -2, -128, 1 << bits // 2]
    paired += [(1 << bits // 2) - 1, 1 << bits // 2 - 1, 0x807F80FF7F80017F, 0x7FFF800080007FFF]
    # The ties of conversions to floats, and their neighbours.
    ties = [(1 << n) + (1 << n - p) for n in (12, 30, 62) for p in (8, 11, 24, 53) if p <= n]
    return paired, [s * (x + d) for x in (*ties, 65520) for d in (-1, 0, 1) for s in (1, -1)]


def _random_value(kind, bits, rng):
    if kind not in FORMATS:
        return rng.getrandbits(bits) >> rng.choice([0, 0, rng.randrange(bits)])
    if rng.random() < 0.3:
        return rng.getrandbits(bits)
    return bits_of(rounded(rng.uniform(-2, 2) * 2.0 ** rng.randrange(-3, 6), kind, "rz"), kind)


@functools.cache
def column(name, position):
    """The bits of operand `position` in each row. The first two have every pair of edge values."""
    element, bits, count = type_of(name)
    rng = random.Random(f"{element} {position}")
    if count > 1:
        rows = column(element, position)
        return [
            sum(rows[(n + 149 * i) % ROWS] << i * bits for i in range(count)) for n in range(ROWS)
        ]
    if element == "pred":
        return [rng.getrandbits(1) for _ in range(ROWS)]
    if element == "shift":
        edges = [0, 1, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 257, 1 << 31, 2**32 - 1]
        return [rng.choice([rng.choice(edges), rng.randrange(34)]) for _ in range(ROWS)]
    if bits <= 8:
        rows = [n % (1 << bits) for n in range(ROWS)]
        rows = rng.sample(rows, ROWS) if position else rows
        return [x % 64 for x in rows] if element in ("e3m2", "e2m3") else rows
    paired, others = _float_edges(element) if element in FORMATS else _integer_edges(bits)
    rows = [(a, b, rng.choice(paired))[min(position, 2)] for a in paired for b in paired]
    rows += others if position == 0 else []
    rows += [_random_value(element, bits, rng) for _ in range(ROWS - len(rows))]
    return [x % (1 << bits) for x in rows]
