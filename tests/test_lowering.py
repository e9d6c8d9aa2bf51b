"""Checks that the SASS reader computes what nvcc meant.

Each kernel compares an integer expression of its parameters with the value that Python gives it.
With `--arg` the analysis folds that comparison, so only one of the kernel's two stores is reached.
"""

import pytest

A, B, S = 0x9E3779B9, 0xFFFF8001, 13
X, Y = 0xFEDCBA9876543210, 0x00000001FFFFFFF3


def signed(value, bits=32):
    return value - (value >> (bits - 1) << bits)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


SA, SB, SX = signed(A), signed(B), signed(X, 64)
EXPRESSIONS = {
    "a + b - s": A + B - S,
    "a * b + s": A * B + S,
    "(a << 5) + b": (A << 5) + B,
    "(a >> 7) + b": (A >> 7) + B,
    "a << s ^ b >> s ^ (int)a >> s": (A << S) ^ (B >> S) ^ (SA >> S),
    "(a & b | ~s) ^ (a | 0xf0f) & ~b": (A & B | ~S) ^ (A | 0xF0F) & ~B,
    "a / s + b % s": A // S + B % S,
    "(int)a / (int)s * 3 + (int)b % (int)s": quotient(SA, S) * 3 + SB - quotient(SB, S) * S,
    "(int)a / 8 + (int)b / 2 + (int)a / 7 + a / 10": (
        quotient(SA, 8) + quotient(SB, 2) + quotient(SA, 7) + A // 10
    ),
    "min(a, b) + max((int)a, (int)s) + abs((int)b)": A + S + abs(SB),
    "min((int)a + (int)s, (int)b)": min(SA + S, SB),
    "__umulhi(a, b) + __mulhi(a, b)": (A * B >> 32) + (SA * SB >> 32),
    "__popc(a) + 64 * __clz(s) + 4096 * __ffs(a - 1)": A.bit_count() + 64 * 28 + 4096 * 4,
    "__brev(a)": int(f"{A:032b}"[::-1], 2),
    "__byte_perm(a, b, 0x4170) + (short)b + (unsigned char)a": 0x0179FFB9 - 0x7FFF + 0xB9,
    "__funnelshift_l(a, b, s) + __funnelshift_r(a, b, 9)": (
        ((B << 32 | A) << S >> 32) + ((B << 32 | A) >> 9)
    ),
    "(a < b) + 2 * ((int)a >= (int)s) + 4 * (a != b && s > 3)": 5,
    "(int)((float)s * 2.5f - 0.25f) + (int)floorf(-(float)s / 4)": 32 - 4,
    "(int)((double)a / 16 + 0.5) + (fminf(s, 2.f) > 1.5f)": int(A / 16 + 0.5) + 1,
}
WIDE = {
    "x + y": X + Y,
    "x - y - a": X - Y - A,
    "x * y": X * Y,
    "(u64)a * b + y": A * B + Y,
    "(long long)(int)a * (int)b + x": SA * SB + X,
    "x + (long long)(int)a * 8": X + SA * 8,
    "(x << 3) + y + (y >> 9) + ((long long)x >> 40)": (X << 3) + Y + (Y >> 9) + (SX >> 40),
    "x << s ^ x >> s ^ (long long)x >> s * 3": (X << S) ^ (X >> S) ^ (SX >> S * 3),
    "__umul64hi(x, y)": X * Y >> 64,
    "min(x, y) + max((long long)x, (long long)y)": 2 * Y,
    "(x > y) + 2 * ((long long)x < (long long)y) + 4 * (x == y) + 8ull * (y <= y + a)": 11,
    "x / 10 + x % 7": X // 10 + X % 7,
}


@pytest.mark.parametrize("target", ["sm_75", "sm_86", "sm_90", "sm_120"])
def test_expressions_fold_to_their_values(lanewise, target):
    tests = [f"(unsigned)({e}) == {v % 2**32}u" for e, v in EXPRESSIONS.items()]
    tests += [f"(u64)({e}) == {v % 2**64}ull" for e, v in WIDE.items()]
    head = "(float *v, unsigned a, unsigned b, unsigned s, u64 x, u64 y)"
    lines = ["typedef unsigned long long u64;"]
    for number, test in enumerate(tests):
        lines += [f"__global__ void k{number}{head} {{ if ({test})", "v[threadIdx.x * 32] = 1;"]
        lines += ["else atomicAdd(v, v[threadIdx.x * 64]); }"]
    lanewise.write({"a.cu": "\n".join(lines)})
    values = dict(a=A, b=B, s=S, x=SX, y=Y)
    arguments = [f"--arg={name}={value}" for name, value in values.items()]
    report = lanewise.json("a.cu", "--target", target, *arguments)

    seen = {f["entry_points"][0]: [] for f in report["findings"]}
    for finding in report["findings"]:
        seen[finding["entry_points"][0]].append("this write" in finding["message"])
    assert [test for n, test in enumerate(tests) if seen.get(f"k{n}") != [True]] == []
    assert sum(kernel["unknown_instructions"] for kernel in report["kernels"]) == 0
