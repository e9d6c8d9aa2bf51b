"""SPIR-V's arithmetic at every width and in every float mode, against exact results.

Each row of a table is one instruction, and the function that its specification defines. A function
returns None where the result is undefined.
"""

import itertools
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

WIDTHS = (8, 16, 32, 64)
FRACTION_BITS = {16: 10, 32: 23, 64: 52}
LANES = 64

MODULE = """
OpCapability Shader\nOpCapability Int8\nOpCapability Int16\nOpCapability Int64
OpCapability Float16\nOpCapability Float64
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id %in %out
OpExecutionMode %main LocalSize 64 1 1
{notes}
OpDecorate %id BuiltIn GlobalInvocationId
OpDecorate %in DescriptorSet 0\nOpDecorate %in Binding 0
OpDecorate %out DescriptorSet 0\nOpDecorate %out Binding 1
OpDecorate %Block Block\nOpMemberDecorate %Block 0 Offset 0\nOpDecorate %words ArrayStride 8
%void = OpTypeVoid\n%bool = OpTypeBool\n%function = OpTypeFunction %void
%u8 = OpTypeInt 8 0\n%u16 = OpTypeInt 16 0\n%u32 = OpTypeInt 32 0\n%u64 = OpTypeInt 64 0
%f16 = OpTypeFloat 16\n%f32 = OpTypeFloat 32\n%f64 = OpTypeFloat 64
%ids = OpTypeVector %u32 3\n%words = OpTypeRuntimeArray %u64\n%Block = OpTypeStruct %words
%to_block = OpTypePointer StorageBuffer %Block\n%to_word = OpTypePointer StorageBuffer %u64
%to_ids = OpTypePointer Input %ids\n%id = OpVariable %to_ids Input
%in = OpVariable %to_block StorageBuffer\n%out = OpVariable %to_block StorageBuffer
%zero = OpConstant %u32 0\n%three = OpConstant %u32 3\n%five = OpConstant %u32 5
%count = OpConstant %u32 {count}\n%no = OpConstant %u64 0\n%yes = OpConstant %u64 1
%pair = OpTypeStruct %{kind} %{kind}\n%split = OpTypeStruct %{kind} %u32
%vector = OpTypeVector %{kind} 2\n%width = OpConstant %u32 {width}
%main = OpFunction %void None %function\n%start = OpLabel
%all = OpLoad %ids %id\n%at0 = OpCompositeExtract %u32 %all 0
{body}
OpReturn\nOpFunctionEnd
"""


def assemble(lanewise, kind, rows, count, notes=""):
    """Row n is `TYPE: INSTRUCTION; ...`, whose last result goes to row n of the output."""
    width = int(kind[1:])
    narrow = "OpCopyObject" if width == 64 else "OpUConvert"
    lines = [f"%at{n + 1} = OpIAdd %u32 %at{n} %count" for n in range(max(len(rows), 3))]
    for n, name in enumerate("abc"):
        lines += [
            f"%to_{name} = OpAccessChain %to_word %in %zero %at{n}",
            f"%long_{name} = OpLoad %u64 %to_{name}",
            f"%bits_{name} = {narrow} %u{width} %long_{name}",
            f"%{name} = {'OpBitcast' if kind[0] == 'f' else 'OpCopyObject'} %{kind} %bits_{name}",
        ]
    lines += [
        f"%{x}{y} = OpCompositeConstruct %vector %{x} %{y}" for x, y in ("ab", "bc", "ba", "cc")
    ]
    lines.append("%shift = OpUConvert %u32 %long_c\n%by = OpUMod %u32 %shift %width")
    for n, row in enumerate(rows):
        last = None
        for k, step in enumerate(row.replace("%_", f"%r{n}_0").split("; ")):
            made, text = step.split(": ")
            made = kind if made == "T" else made
            opcode, _, operands = text.partition(" ")
            if opcode[0] == ".":
                opcode, operands = "ExtInst", f"%glsl {opcode[1:]} {operands}"
            last = f"%r{n}_{k}"
            lines.append(f"{last} = Op{opcode} %{made} {operands}")
        if made == "bool":
            lines.append(f"%w{n} = OpSelect %u64 {last} %yes %no")
        else:
            cast = "OpBitcast" if made[0] == "f" else "OpCopyObject"
            widen = "OpCopyObject" if made[1:] == "64" else "OpUConvert"
            lines.append(f"%v{n} = {cast} %u{made[1:]} {last}\n%w{n} = {widen} %u64 %v{n}")
        lines.append(f"%p{n} = OpAccessChain %to_word %out %zero %at{n}\nOpStore %p{n} %w{n}")
    text = MODULE.format(kind=kind, width=width, count=count, notes=notes, body="\n".join(lines))
    lanewise.write({"a.spvasm": text})
    lanewise.tool("spirv-as", "--target-env", "vulkan1.2", "a.spvasm", "-o", "a.spv")


def run(lanewise, kind, rows, values, notes=""):
    """The operands' bits, and each row's results, for every pair of values."""
    triples = [
        (a, b, values[(3 * i + 5 * k + 1) % len(values)])
        for (i, a), (k, b) in itertools.product(enumerate(values), repeat=2)
    ]
    triples += triples[: -len(triples) % LANES]
    assemble(lanewise, kind, rows, len(triples), notes)
    np.save(lanewise.folder / "in.npy", np.array(triples, "u8").T.copy())
    words = ["--arg=@in.npy", f"--arg=u64[{len(rows)},{len(triples)}]=0", "--save=1=out.npy"]
    lanewise("profile", "a.spv", f"--grid={len(triples) // LANES}", *words)
    return triples, np.load(lanewise.folder / "out.npy").tolist()


def result_type(row, kind):
    made = row.split("; ")[-1].split(":")[0]
    return kind if made == "T" else made


def integer_rows(w):
    def s(x):
        return x - (x >> (w - 1) << w)

    def quotient(a, b):
        return int(Fraction(s(a), s(b)))

    def divides(f):
        return lambda a, b, c: None if b == 0 or (s(a), s(b)) == (-(2 ** (w - 1)), -1) else f(a, b)

    def dot_sum(total, addend, low, high):
        return min(max(total + addend, low), high) if low <= total <= high else None

    half = 2 ** (w - 1)
    rows = {
        "T: IAdd %a %b": lambda a, b, c: a + b,
        "T: ISub %a %b": lambda a, b, c: a - b,
        "T: IMul %a %b": lambda a, b, c: a * b,
        "T: SNegate %a": lambda a, b, c: -a,
        "T: Not %a": lambda a, b, c: ~a,
        "T: UDiv %a %b": lambda a, b, c: a // b if b else None,
        "T: UMod %a %b": lambda a, b, c: a % b if b else None,
        "T: SDiv %a %b": divides(quotient),
        "T: SRem %a %b": divides(lambda a, b: s(a) - quotient(a, b) * s(b)),
        "T: SMod %a %b": divides(lambda a, b: s(a) % s(b)),
        "T: ShiftLeftLogical %a %by": lambda a, b, c: a << c % w,
        "T: ShiftRightLogical %a %by": lambda a, b, c: a >> c % w,
        "T: ShiftRightArithmetic %a %by": lambda a, b, c: s(a) >> c % w,
        "T: BitFieldUExtract %a %three %five": lambda a, b, c: a >> 3 & 31,
        "T: BitFieldSExtract %a %three %five": lambda a, b, c: (a >> 3 & 31 ^ 16) - 16,
        "T: BitFieldSExtract %a %zero %width": lambda a, b, c: a,
        "T: BitFieldSExtract %a %three %zero": lambda a, b, c: 0,
        "T: BitFieldInsert %a %b %three %five": lambda a, b, c: a & ~248 | b << 3 & 248,
        "T: BitFieldInsert %a %b %zero %width": lambda a, b, c: b,
        "T: BitReverse %a": lambda a, b, c: int(f"{a:0{w}b}"[::-1], 2),
        "u32: BitCount %a": lambda a, b, c: a.bit_count(),
        "bool: SLessThan %a %b": lambda a, b, c: s(a) < s(b),
        "bool: SGreaterThanEqual %a %b": lambda a, b, c: s(a) >= s(b),
        "bool: UGreaterThan %a %b": lambda a, b, c: a > b,
        "pair: IAddCarry %a %b; T: CompositeExtract %_ 1": lambda a, b, c: a + b >> w,
        "pair: ISubBorrow %a %b; T: CompositeExtract %_ 1": lambda a, b, c: a < b,
        "pair: UMulExtended %a %b; T: CompositeExtract %_ 1": lambda a, b, c: a * b >> w,
        "pair: SMulExtended %a %b; T: CompositeExtract %_ 1": lambda a, b, c: s(a) * s(b) >> w,
        "T: VectorExtractDynamic %ab %by": lambda a, b, c: {0: a, 1: b}.get(c % w),
        "T: SDot %ab %bc": lambda a, b, c: s(a) * s(b) + s(b) * s(c),
        "T: UDotAccSat %ab %bc %c": lambda a, b, c: dot_sum(a * b + b * c, c, 0, 2 * half - 1),
        "T: SDotAccSat %ab %cc %b": lambda a, b, c: dot_sum(
            (s(a) + s(b)) * s(c), s(b), -half, half - 1
        ),
        "T: .SAbs %a": lambda a, b, c: abs(s(a)),
        "T: .SSign %a": lambda a, b, c: (s(a) > 0) - (s(a) < 0),
        "T: .UMin %a %b": lambda a, b, c: min(a, b),
        "T: .SMax %a %b": lambda a, b, c: max(s(a), s(b)),
        "T: .UClamp %a %b %c": lambda a, b, c: min(max(a, b), c) if b <= c else None,
        "T: .SClamp %a %b %c": lambda a, b, c: min(max(s(a), s(b)), s(c)) if s(b) <= s(c) else None,
        "T: .FindILsb %a": lambda a, b, c: (a & -a).bit_length() - 1,
        "T: .FindUMsb %a": lambda a, b, c: a.bit_length() - 1,
        "T: .FindSMsb %a": lambda a, b, c: max(s(a), ~s(a)).bit_length() - 1,
    }
    for other in set(WIDTHS) - {w}:
        rows[f"u{other}: UConvert %a"] = lambda a, b, c: a
        rows[f"u{other}: SConvert %a"] = lambda a, b, c: s(a)
    if w == 32:
        rows["T: SUDot %a %b PackedVectorFormat4x8Bit"] = lambda a, b, c: sum(
            ((a >> k & 255 ^ 128) - 128) * (b >> k & 255) for k in range(0, 32, 8)
        )
    return rows


def integer_values(w):
    edges = [0, 1, 2, 7, 11, -1, -2, -7, 2 ** (w - 1), 2 ** (w - 1) - 1, 2 ** (w // 2) + 1]
    return [x % 2**w for x in [*edges, 0x9E3779B97F4A7C15, 0x6A09E667F3BCC908]]


def wrong_integers(rows, kind, triples, results):
    wrong = []
    for (row, function), got in zip(rows.items(), results, strict=True):
        made = result_type(row, kind)
        for operands, bits in zip(triples, got, strict=True):
            wanted = function(*operands)
            if (
                wanted is not None
                and wanted % 2 ** (1 if made == "bool" else int(made[1:])) != bits
            ):
                wrong.append((row, operands, bits))
    return wrong


@pytest.mark.parametrize("width", WIDTHS)
def test_integers(lanewise, width):
    rows = integer_rows(width)
    triples, results = run(lanewise, f"u{width}", rows, integer_values(width))
    assert wrong_integers(rows, f"u{width}", triples, results)[:5] == []


def test_lavapipe_agrees_with_the_table_of_integers(lanewise):
    # Vulkan has the instructions on bits only at this width.
    # Mesa 22 has no dot products, and gives OpSMod the sign of its first operand.
    rows = {r: f for r, f in integer_rows(32).items() if "Dot" not in r and "SMod" not in r}
    triples, results = run(lanewise, "u32", rows, integer_values(32))
    np.load(lanewise.folder / "in.npy").tofile(lanewise.folder / "b0")
    np.zeros(np.shape(results), "u8").tofile(lanewise.folder / "b1")
    driver = next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    words = ["a.spv", len(triples) // LANES, 1, 0, 0, "b0", "b1"]
    lanewise.tool("vulkan_run", *words, VK_ICD_FILENAMES=str(driver), ASAN_OPTIONS="detect_leaks=0")
    theirs = np.fromfile(lanewise.folder / "b1", "u8").reshape(len(rows), -1).tolist()
    assert wrong_integers(rows, "u32", triples, theirs)[:5] == []


def value_of(bits, width):
    return float(np.array(bits, f"u{width // 8}").view(f"f{width // 8}"))


def bits_of(value, width):
    return int(np.array(value, f"f{width // 8}").view(f"u{width // 8}"))


def flushed(value, width):
    return math.copysign(0, value) if abs(value) < np.finfo(f"f{width // 8}").tiny else value


def rounded(exact, width, mode):
    """The float that a fraction rounds to, in one of SPIR-V's four modes."""
    if exact == 0 or (isinstance(exact, float) and not math.isfinite(exact)):
        return float(exact)
    info, size, sign = np.finfo(f"f{width // 8}"), abs(Fraction(exact)), 1 if exact > 0 else -1
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, int(info.minexp)) - FRACTION_BITS[width])
    outward = mode == ("RTP" if sign > 0 else "RTN")
    size = (round if mode == "RTE" else math.ceil if outward else math.floor)(size / step) * step
    if size > Fraction(float(info.max)):
        return sign * (math.inf if mode == "RTE" or outward else float(info.max))
    return math.copysign(float(size), sign)


def exactly(function, count):
    """In fractions, unless an infinity, a NaN or the sign of a zero is at stake."""

    def row(*operands):
        operands = operands[:count]
        with np.errstate(all="ignore"):
            plain = float(function(*map(np.longdouble, operands)))
        try:
            return function(*map(Fraction, operands)) or plain
        except (ValueError, OverflowError, ZeroDivisionError):
            return plain

    return row


def unary(function):
    def row(a, b, c):
        with np.errstate(all="ignore"):
            return float(function(np.float64(a)))

    return row


def exact_rows(w):
    def finite(function):
        return lambda a, b, c: function(a) if math.isfinite(a) else None

    def ordered(function):
        return lambda a, b, c: None if a != a or b != b or a == b == 0 else function(a, b)

    rows = {
        "T: FAdd %a %b": exactly(lambda a, b: a + b, 2),
        "T: FSub %a %b": exactly(lambda a, b: a - b, 2),
        "T: FMul %a %b": exactly(lambda a, b: a * b, 2),
        "T: FDiv %a %b": exactly(lambda a, b: a / b, 2),
        "T: .Fma %a %b %c": exactly(lambda a, b, c: a * b + c, 3),
        "T: FNegate %a": lambda a, b, c: -a,
        "T: FRem %a %b": lambda a, b, c: math.fmod(a, b) if b and math.isfinite(a) else None,
        "T: .FAbs %a": unary(np.abs),
        "T: .Floor %a": unary(np.floor),
        "T: .Ceil %a": unary(np.ceil),
        "T: .Trunc %a": unary(np.trunc),
        "T: .RoundEven %a": unary(np.rint),
        "T: .Fract %a": finite(lambda a: Fraction(a) - math.floor(a)),
        "T: .FSign %a": lambda a, b, c: (a > 0) - (a < 0) if a and a == a else None,
        "T: .FMin %a %b": ordered(min),
        "T: .FMax %a %b": ordered(max),
        "T: .NMin %a %b": lambda a, b, c: None if a == b == 0 else float(np.fmin(a, b)),
        "T: .Step %a %b": lambda a, b, c: 0 if b < a else 1,
        "T: .Ldexp %a %five": exactly(lambda a: a * 32, 1),
        "pair: .ModfStruct %a; T: CompositeExtract %_ 0": unary(lambda a: np.modf(a)[0]),
        "pair: .ModfStruct %a; T: CompositeExtract %_ 1": unary(np.trunc),
        "split: .FrexpStruct %a; T: CompositeExtract %_ 0": finite(lambda a: math.frexp(a)[0]),
        "split: .FrexpStruct %a; u32: CompositeExtract %_ 1": finite(lambda a: math.frexp(a)[1]),
        "bool: FOrdLessThan %a %b": lambda a, b, c: a < b,
        "bool: FUnordGreaterThanEqual %a %b": lambda a, b, c: not a < b,
        "bool: FOrdEqual %a %b": lambda a, b, c: a == b,
        "bool: FOrdNotEqual %a %b": lambda a, b, c: a < b or a > b,
        "bool: IsNan %a": lambda a, b, c: math.isnan(a),
        "bool: IsInf %a": lambda a, b, c: math.isinf(a),
        "u32: ConvertFToS %a": lambda a, b, c: int(a) if abs(a) < 2**31 else None,
        "u64: ConvertFToU %a": lambda a, b, c: int(a) if 0 <= a < 2**64 else None,
    }
    for other in set(FRACTION_BITS) - {w}:
        rows[f"f{other}: FConvert %a"] = lambda a, b, c: a
    return rows


def float_values(w):
    info = np.finfo(f"f{w // 8}")
    tiny, epsilon = float(info.tiny), float(info.eps)
    values = [0, -0.0, 1, -2, 2.5, -0.3, 1 / 3, 1 + epsilon, 0.75 * epsilon, tiny, tiny / 4]
    values += [-1.5 * tiny, float(info.max), 60001.7, 3e-5, math.inf, -math.inf, math.nan]
    return [bits_of(value, w) for value in values]


def wrong_floats(rows, width, triples, results, mode="RTE", flushes=()):
    wrong = []
    operands = [[value_of(bits, width) for bits in triple] for triple in triples]
    if width in flushes:
        operands = [[flushed(x, width) for x in triple] for triple in operands]
    for (row, function), got in zip(rows.items(), results, strict=True):
        made = result_type(row, f"f{width}")
        size = 1 if made == "bool" else int(made[1:])
        for triple, bits in zip(operands, got, strict=True):
            wanted = function(*triple)
            if wanted is None:
                continue
            if made[0] != "f":
                good = wanted % 2**size == bits
            else:
                wanted = rounded(wanted, size, mode)
                wanted = flushed(wanted, size) if size in flushes else wanted
                good = repr(wanted) == repr(value_of(bits, size))
            if not good:
                wrong.append((row, triple, hex(bits), wanted))
    return wrong


@pytest.mark.parametrize("width", FRACTION_BITS)
@pytest.mark.parametrize(("mode", "flushes"), [("RTE", False), ("RTZ", False), ("RTE", True)])
def test_floats(lanewise, width, mode, flushes):
    notes = "".join(f"OpExecutionMode %main RoundingMode{mode} {w}\n" for w in FRACTION_BITS)
    notes += f"OpExecutionMode %main DenormFlushToZero {width}" * flushes
    rows = exact_rows(width)
    triples, results = run(lanewise, f"f{width}", rows, float_values(width), notes)
    assert wrong_floats(rows, width, triples, results, mode, [width] * flushes)[:5] == []


@pytest.mark.quick
def test_a_mode_is_for_one_width(lanewise):
    notes = "OpExecutionMode %main RoundingModeRTZ 16\nOpExecutionMode %main DenormFlushToZero 64"
    rows = {row: f for row, f in exact_rows(32).items() if "FAdd" in row or "FMul" in row}
    triples, results = run(lanewise, "f32", rows, float_values(32), notes)
    assert wrong_floats(rows, 32, triples, results) == []


@pytest.mark.parametrize("mode", ["RTE", "RTZ", "RTP", "RTN"])
def test_a_conversion_has_its_own_rounding(lanewise, mode):
    notes = "OpExecutionMode %main RoundingModeRTZ 16\n"
    notes += "".join(f"OpDecorate %r{n}_0 FPRoundingMode {mode}\n" for n in range(2))
    rows = {f"f{w}: FConvert %a": lambda a, b, c: a for w in (16, 32)}
    triples, results = run(lanewise, "f64", rows, float_values(64), notes)
    assert wrong_floats(rows, 64, triples, results, mode)[:5] == []


@pytest.mark.parametrize("mode", ["RTE", "RTZ"])
@pytest.mark.quick
def test_integers_become_floats(lanewise, mode):
    notes = "".join(f"OpExecutionMode %main RoundingMode{mode} {w}\n" for w in FRACTION_BITS)
    kinds = list(itertools.product("US", FRACTION_BITS))
    rows = [f"f{w}: Convert{sign}ToF %a" for sign, w in kinds]
    triples, results = run(lanewise, "u64", rows, [*integer_values(64), 2**24 + 3, 2051], notes)
    for (sign, w), got in zip(kinds, results, strict=True):
        wholes = [a - (a >> 63 << 64) * (sign == "S") for a, _, _ in triples]
        assert got == [bits_of(rounded(whole, w, mode), w) for whole in wholes]


def smoothstep(a, b, c):
    t = min(max((c - a) / (b - a), 0), 1)
    return t * t * (3 - 2 * t)


def refract(incident, normal, eta):
    along = normal @ incident
    k = 1 - eta * eta * (1 - along * along)
    return 0 if k < 0 else (eta * incident - (eta * along + math.sqrt(k)) * normal)[0]


APPROXIMATE = {
    **{f"T: .{name} %a": unary(getattr(np, name.lower())) for name in [
        "Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh", "Exp", "Log", "Exp2", "Log2", "Sqrt",
        "Radians", "Degrees"]},
    **{f"T: .A{name} %a": unary(getattr(np, f"arc{name}")) for name in [
        "sin", "cos", "tan", "sinh", "cosh", "tanh"]},
    "T: .InverseSqrt %a": unary(lambda a: 1 / np.sqrt(a)),
    "T: .Atan2 %a %b": lambda a, b, c: math.atan2(a, b),
    "T: .Pow %a %b": lambda a, b, c: a**b if a > 0 else None,
    "T: FMod %a %b": lambda a, b, c: a % b,
    "T: .FMix %a %b %c": lambda a, b, c: a * (1 - c) + b * c,
    "T: .FClamp %a %b %c": lambda a, b, c: min(max(a, b), c) if b <= c else None,
    "T: .SmoothStep %a %b %c": lambda a, b, c: smoothstep(a, b, c) if a < b else None,
    "T: Dot %ab %bc": lambda a, b, c: a * b + b * c,
    "T: .Length %ab": lambda a, b, c: math.hypot(a, b),
    "T: .Distance %ab %bc": lambda a, b, c: math.hypot(a - b, b - c),
    "vector: .Normalize %ab; T: CompositeExtract %_ 1": lambda a, b, c: b / math.hypot(a, b),
    "vector: .Reflect %ab %bc; T: CompositeExtract %_ 0": (
        lambda a, b, c: a - 2 * (a * b + b * c) * b),
    "vector: .FaceForward %ab %bc %cc; T: CompositeExtract %_ 0": (
        lambda a, b, c: a if (b + c) * c < 0 else -a),
    "vector: .Refract %ab %bc %c; T: CompositeExtract %_ 0": (
        lambda a, b, c: refract(np.array([a, b]), np.array([b, c]), c)),
}  # fmt: skip


@pytest.mark.parametrize("width", FRACTION_BITS)
def test_approximate_functions(lanewise, width):
    values = [bits_of(x, width) for x in (0.125, -0.375, 0.8125, 1.5, -1.25, 0.5, -0.75, 1.125)]
    triples, results = run(lanewise, f"f{width}", APPROXIMATE, values)
    tolerance = 16 * np.finfo(f"f{width // 8}").eps
    for (row, function), got in zip(APPROXIMATE.items(), results, strict=True):
        for triple, bits in zip(triples, got, strict=True):
            wanted = function(*(value_of(x, width) for x in triple))
            assert wanted is None or value_of(bits, width) == pytest.approx(
                wanted, rel=tolerance, abs=tolerance, nan_ok=True
            ), row
