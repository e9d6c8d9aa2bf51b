"""The interpreter computes what the hardware does, on each generation's machine code."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from conftest import TESTS, Runner, cuda_tool

N = 64
# Bits of precision, and the exponents of the least normal number and of the first too large.
FORMATS = {
    "f16": (11, -14, 16),
    "bf16": (8, -126, 128),
    "f32": (24, -126, 128),
    "f64": (53, -1022, 1024),
}
MODES = {"rn": round, "rz": math.trunc, "ru": math.ceil, "rd": math.floor}


def rounded(exact, kind, mode="rn"):
    """The definition of rounding, on a fraction."""
    if not exact:
        return 0.0
    precision, least, most = FORMATS[kind]
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, least) - precision + 1)
    result = MODES[mode](exact / unit) * unit
    if abs(result) < 2**most:
        return float(result)
    inward = mode in ("rz", "rd" if exact > 0 else "ru")
    return (float(2**most - 2 ** (most - precision)) if inward else math.inf) * (
        1 if exact > 0 else -1
    )


def root(x):
    return Fraction(math.isqrt(abs(x).numerator * x.denominator << 400), x.denominator << 200)


def real_cases(kind):
    """Expressions of a, b and c, their exact values, and the formats and modes that round them."""
    operations = {"add": ("a, b", lambda a, b, c: a + b), "mul": ("a, b", lambda a, b, c: a * b)}
    fused = "a, b, c", lambda a, b, c: a * b + c
    if kind in ("f16", "bf16"):
        for name, (arguments, exact) in {**operations, "fma": fused}.items():
            yield f"float(__h{name}({arguments}))", exact, kind, "rn"
        yield "float(__hmul2({a, b}, {b, c}).y)", lambda a, b, c: b * c, kind, "rn"
        yield "float(__hmax(a, __habs(b)))", lambda a, b, c: max(a, abs(b)), kind, "rn"
        yield (
            "float(__hfma_sat(a, b, c))",
            lambda a, b, c: min(max(a * b + c, Fraction(0)), Fraction(1)),
            kind,
            "rn",
        )
        yield "__hlt(a, b)", lambda a, b, c: Fraction(a < b), kind, "rn"
        return
    letter = "f" if kind == "f32" else "d"
    operations |= {
        "div": ("a, b", lambda a, b, c: a / b),
        "sqrt": ("abs(a)", lambda a, b, c: root(a)),
    }
    for mode, whole in MODES.items():
        for name, (arguments, exact) in operations.items():
            yield f"__{letter}{name}_{mode}({arguments})", exact, kind, mode
        yield f"__fma{'f' if kind == 'f32' else ''}_{mode}(a, b, c)", fused[1], kind, mode
        source = "float" if kind == "f32" else "double"
        clamped = lambda a, b, c, whole=whole: Fraction(min(max(whole(a), -(2**31)), 2**31 - 1))  # noqa: E731
        yield f"__{source}2int_{mode}(a)", clamped, "f64", "rn"
        narrower = {"half": "f16", "bfloat16": "bf16"} if kind == "f32" else {"float": "f32"}
        for name, target in narrower.items():
            yield f"float(__{source}2{name}_{mode}(a))", lambda a, b, c: a, target, mode


def signed(x, bits=32):
    return (x + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def parts(x, bits):
    return [x >> at & (1 << bits) - 1 for at in range(0, 32, bits)]


def packed(function, bits):
    return lambda a, b, c: sum(
        function(x, y) % (1 << bits) << n * bits
        for n, (x, y) in enumerate(zip(parts(a, bits), parts(b, bits), strict=True))
    )


INTEGERS = {
    "a / (b >> 9 | 1)": lambda a, b, c: a // (b >> 9 | 1),
    "int(a) % int(b >> 20 | 1)": lambda a, b, c: int(math.fmod(signed(a), b >> 20 | 1)),
    "(wide(a) << 32 | b) / (c | 1) >> 3": lambda a, b, c: (a << 32 | b) // (c | 1) >> 3,
    "(long long)(wide(a) << 32 | b) >> c % 64": lambda a, b, c: signed(a << 32 | b, 64) >> c % 64,
    "__umul64hi(wide(a) << 32 | b, wide(c) << 9)": lambda a, b, c: (a << 32 | b) * (c << 9) >> 64,
    "__mulhi(a, b)": lambda a, b, c: signed(a) * signed(b) >> 32,
    "__funnelshift_l(a, b, c)": lambda a, b, c: (b << 32 | a) << c % 32 >> 32,
    "__popc(a) + 64 * __clz(b >> c % 32)": lambda a, b, c: (
        a.bit_count() + 64 * (32 - (b >> c % 32).bit_length())
    ),
    "__brev(a)": lambda a, b, c: int(f"{a:032b}"[::-1], 2),
    "__byte_perm(a, b, c)": lambda a, b, c: sum(
        (parts(a, 8) + parts(b, 8))[c >> 4 * n & 7] << 8 * n for n in range(4)
    ),
    "__sad(a, b, c)": lambda a, b, c: abs(signed(a) - signed(b)) + c,
    "__dp4a(int(a), int(b), int(c))": lambda a, b, c: (
        c + sum(signed(x, 8) * signed(y, 8) for x, y in zip(parts(a, 8), parts(b, 8), strict=True))
    ),
    "__dp2a_hi(a, b, c)": lambda a, b, c: c + sum(map(operator.mul, parts(a, 16), parts(b, 8)[2:])),
    "__vabsdiffu4(a, b)": packed(lambda x, y: abs(x - y), 8),
    "__vadd2(a, b)": packed(operator.add, 16),
    "__vmaxs2(a, b)": packed(lambda x, y: max(signed(x, 16), signed(y, 16)), 16),
    "__viaddmin_s32(a, b, c)": lambda a, b, c: min(signed(a + b), signed(c)),
    "__vimax3_u32(a, b, c)": max,
    "unsigned(__uint2float_rz(a))": lambda a, b, c: int(rounded(Fraction(a), "f32", "rz")),
}


def kernel(name, given, out, expressions):
    body = "".join(f"*out++ = {e};\n" for e in expressions)
    return (
        f'extern "C" __global__ void {name}({out} *out, const {out} *in) {{\n'
        f"out += threadIdx.x * {len(expressions)}; in += threadIdx.x * 3;\n"
        f"{given} a = in[0], b = in[1], c = in[2];\n{body}}}\n"
    )


def arithmetic_source():
    types = {"f16": "__half", "bf16": "__nv_bfloat16", "f32": "float", "f64": "double"}
    return (
        "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\nusing wide = unsigned long long;\n"
        + "#if __CUDA_ARCH__ < 800\n#define __nv_bfloat16 __half\n#endif\n"
        + kernel("integers", "unsigned", "unsigned", INTEGERS)
        + "".join(
            kernel(k, types[k], "double", [case[0] for case in real_cases(k)]) for k in FORMATS
        )
    )


class Device(Runner):
    def __init__(self, folder, cache, architecture):
        super().__init__(folder, cache)
        self.architecture = architecture
        self.write({"arithmetic.cu": arithmetic_source()})
        for source in (
            "arithmetic.cu",
            TESTS / "kernels/cooperation.cu",
            TESTS / "kernels/libraries.cu",
        ):
            self.tool(
                cuda_tool("nvcc"), "-cubin", "-lineinfo", "-w", f"-arch=sm_{architecture}", source
            )

    def run(self, file, name, *arrays, options=(f"--block={N}",), **environment):
        """Returns the arrays as the kernel leaves them."""
        words = []
        for n, array in enumerate(arrays):
            np.save(self.folder / f"{n}.npy", array)
            words += [f"--arg=bytes:@{n}.npy", f"--save={n}=saved{n}.npy"]
        self(
            "profile",
            f"{file}.cubin",
            "--kernel",
            name,
            "--counts-only",
            *words,
            *options,
            **environment,
        )
        return [np.load(self.folder / f"saved{n}.npy") for n in range(len(arrays))]


@pytest.fixture(scope="module", params=[75, 80, 90, 120])
def device(request, tmp_path_factory, cache):
    return Device(tmp_path_factory.mktemp("device"), cache, request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize("kind", FORMATS)
def test_reals_round_as_defined(device, rng, kind):
    kind = "f16" if kind == "bf16" and device.architecture < 80 else kind
    precision, least, most = FORMATS[kind]
    # Half the threads have values from all over the range, which takes division's slow path.
    exponents = np.concatenate(
        [rng.integers(-4, 5, 384), rng.integers(least - precision + 2, most - 1, 384)]
    )
    values = rng.uniform(1, 2, 768) * rng.choice([-1, 1], 768) * 2.0**exponents
    values = np.array([rounded(Fraction(v), kind) for v in values]).reshape(-1, 3)
    cases = list(real_cases(kind))
    for portable in "", "avx2", "1":
        arrays = np.zeros((len(values), len(cases))), values
        out, _ = device.run(
            "arithmetic", kind, *arrays, options=["--block=256"], LANEWISE_PORTABLE=portable
        )
        for column, (text, exact, target, mode) in enumerate(cases):
            assert list(out[:, column]) == [
                rounded(exact(*map(Fraction, v)), target, mode) for v in values
            ], text


def test_integers(device, rng):
    values = rng.integers(0, 1 << 32, (N, 3), dtype="u4")
    values[:4] = [[0, 0, 0], [2**32 - 1] * 3, [2**31, 1, 2**31], [1, 2**31, 32]]
    out, _ = device.run("arithmetic", "integers", np.zeros((N, len(INTEGERS)), "u4"), values)
    for column, (text, exact) in enumerate(INTEGERS.items()):
        assert list(out[:, column]) == [exact(*map(int, v)) % 2**32 for v in values], text


def test_shuffles_and_votes(device, rng):
    values = rng.integers(0, 1000, N, dtype="u4")
    values[40] = 1000
    out, _ = device.run("cooperation", "lanes", np.zeros((N, 14), "u4"), values)
    for thread, row in enumerate(out):
        v, own = values[thread // 32 * 32 :][:32].tolist(), thread % 32
        expected = [
            *(
                v[5],
                v[own // 8 * 8 + v[own] % 8],
                v[own - 3 * (own >= 3)],
                v[own + 3 * (own % 16 < 13)],
                v[own ^ 9],
            ),
            sum(x % 2 << n for n, x in enumerate(v)),
            1 if thread < 32 else 2,
            sum((x % 5 == v[own] % 5) << n for n, x in enumerate(v)),
            np.count_nonzero(values & 2),
            1,
            sum(x % 2 << n for n, x in enumerate(v) if (thread - own + n) % 3) if thread % 3 else 0,
        ]
        expected += (
            [sum(v), max(v), np.bitwise_xor.reduce(v)] if device.architecture >= 80 else [0] * 3
        )
        assert list(row) == expected


def test_atomics(device, rng):
    v = rng.integers(0, 1000, N, dtype="u4")
    others = np.zeros(2, "f4"), np.zeros(2), np.zeros(2, "f2"), np.zeros(1, "u8")
    out, _, single, double, halves, wide = device.run(
        "cooperation", "atomics", np.zeros(15, "u4"), v, *others
    )
    total, most = int(v.sum()), int(v.max())
    assert list(out[:8]) == list(np.bincount(v % 8))
    assert list(out[8:12]) == [
        most,
        2**32 + 7 - most,
        np.bitwise_xor.reduce(v),
        np.bitwise_or.reduce(v),
    ]
    assert list(out[12:]) == [N % 10, -N % 10, total]
    assert [*single, *double, *halves, *wide] == [*[total] * 4, N, sum(v % 2), total << 30]


def test_a_spin_lock_inside_a_warp_ends(device):
    out, lock = device.run("cooperation", "spin_lock", np.zeros(1, "u4"), np.zeros(1, "u4"))
    assert (out[0], lock[0]) == (sum(range(N)), 0)


def test_local_memory_calls_and_jump_tables(device, rng):
    values = rng.integers(0, 1000, N, dtype="u4")
    values[0] = 3
    out, _ = device.run("cooperation", "control", np.zeros((N, 3), "u4"), values)
    for t, v in enumerate(values):
        own, n = 1 if v % 200 == v % 7 else v % 200 * t, v % 12
        called = 3 * n if t % 2 else round(((1 + 5**0.5) / 2) ** n / 5**0.5)
        assert list(out[t]) == [own, called, values[(t + n) % N] // (n + 2) if n < 11 else 0]


def test_wide_tiles_recursion_and_fp8(device, rng):
    v = rng.integers(0, 1000, N, dtype="u4")
    out, _ = device.run("cooperation", "assorted", np.zeros((N, 3), "u4"), v)
    assert (out[:, 0] == v.sum()).all()
    assert (out[:, 1] == np.array([0, 1, 1, 2, 3, 5, 8, 13, 21])[v % 9]).all()
    assert (out[:, 2] == np.round((v % 16 + 16) / 2) * 2).all()


def test_asynchronous_copies_and_barriers(device, rng):
    if device.architecture < 80:
        assert (
            "copies"
            in device("profile", "cooperation.cubin", "--kernel", "copies", status=2).stderr
        )
        return
    data = rng.integers(1, 256, (N, 16), dtype="u1")
    out, _ = device.run("cooperation", "copies", np.zeros_like(data), data)
    assert (out[::-1] == data * (np.arange(16) < np.arange(N)[:, None] % 17)).all()
    v = rng.integers(0, 1000, N, dtype="u4")
    assert (device.run("cooperation", "phases", np.zeros_like(v), v)[0] == 4 * (v + v[::-1])).all()


def test_tensor_cores(device, rng):
    types = {"f16_f32": "f2 f4", "f16_f16": "f2 f2", "i8_i32": "i1 i4"}
    if device.architecture >= 80:
        types |= {"bf16_f32": "u2 f4", "f32_f32": "f4 f4", "f64_f64": "f8 f8"}
    a, b, c = rng.integers(-3, 4, (3, 256, 256))
    for name, (given, made) in ((name, pair.split()) for name, pair in types.items()):
        factors = [
            (x.astype("f4").view("u4") >> 16 if given == "u2" else x).astype(given) for x in (a, b)
        ]
        tiles = 32 if given == "f8" else 16
        options = ["--arg=256", "--block=32", f"--grid={tiles},{tiles}"]
        assert (
            device.run("libraries", name, c.astype(made), *factors, options=options)[0]
            == a @ b.T + c
        ).all(), name


@pytest.mark.parametrize("made", ["f4", "f2"])
def test_a_tensor_core_rounds_each_sum_once_on_every_host(device, rng, made):
    scales = 2.0 ** rng.integers(-14, 8, (3, 32, 1))
    a, b, c = (rng.standard_normal((3, 32, 32)) * scales).astype("f2")
    a[0, 0], a[1, 1], b[2, 2], a[3], c[3] = np.inf, np.nan, 65504, -0.0, -0.0
    depth = 16 if device.architecture >= 80 else 8
    expected = c.astype(made)
    with np.errstate(all="ignore"):
        for k in range(32):
            expected = expected + np.outer(a[:, k].astype("f8"), b[:, k])
            expected = expected.astype(made if k % depth == depth - 1 else "f8")
    name, options = f"f16_f{int(made[1]) * 8}", ["--arg=32", "--block=32", "--grid=2,2"]
    for portable in "", "avx2", "1":
        out = device.run(
            "libraries", name, c.astype(made), a, b, options=options, LANEWISE_PORTABLE=portable
        )[0]
        assert np.array_equal(out, expected, equal_nan=True), portable
        assert (np.signbit(out) == np.signbit(expected))[~np.isnan(out)].all(), portable


def test_cub_sorts(device, rng):
    keys = rng.standard_normal((3, 256)).astype("f4")
    assert (
        device.run("libraries", "sort", keys, options=["--block=64", "--grid=3"])[0]
        == np.sort(keys)
    ).all()
