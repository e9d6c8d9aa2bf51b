"""Tensor maps, clusters and asynchronous products: their results, their faults and their time."""

import json
import re

import numpy as np
import pytest
from conftest import TESTS

KERNELS = TESTS / "kernels" / "hopper.cu"
CARDS = ["h100", "b200"]
NO_FULL_WAIT, NO_EMPTY_WAIT, NO_PRODUCT_WAIT, NO_RELEASE = 1, 2, 3, 4


def as_bfloat16(x):
    return (x.astype("f4").view("u4") >> 16).astype("u2")


def as_e4m3(x):
    return np.array([0, 0x38, 0x40, 0x44], "u1")[abs(x)] | (x < 0).astype("u1") << 7


def as_e5m2(x):
    return (x.astype("f2").view("u2") >> 8).astype("u1")


# In the order of the kernels' types: how A and B are stored, and the bytes of a swizzled row
TYPES = [
    (np.float16, np.float16, 128),
    (as_bfloat16, as_bfloat16, 64),
    (np.float32, np.float32, 32),
    (as_e4m3, as_e5m2, 64),
    (np.int8, np.uint8, 128),
]


def arguments(lanewise, **values):
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            np.save(lanewise.folder / f"{name}.npy", value)
            value = f"@{name}.npy"
        yield f"--arg={name}={value}"


def gemm(lanewise, card, kind=0, steps=5, stages=2, flaw=0):
    """The options of a launch whose last step is partly outside the matrices, and its product."""
    store_a, store_b, span = TYPES[kind]
    depth = span // store_a(np.zeros(1, int)).itemsize
    random, k = np.random.default_rng(kind), steps * depth - depth // 2
    a, b = random.integers(-3, 4, (64, k)), random.integers(0, 4, (16, k))
    values = {"span": span, "depth": depth, "steps": steps, "stages": stages, "flaw": flaw}
    return [
        *(KERNELS, f"--target={card}", f"--kernel=gemm<{kind}>", "--block=160", "--no-advice"),
        *(f"--tensor-map=a=64,{depth}:{span}B", f"--tensor-map=b=16,{depth}:{span}B"),
        *arguments(lanewise, a=store_a(a), b=store_b(b), c="u32[64,16]=0", **values),
    ], a @ b.T


def box(lanewise, tensor, shape="8,8", x=0, y=0, size=256):
    return [
        *(KERNELS, "--target=h100", "--kernel=box", "--block=1", "--counts-only"),
        *(f"--tensor-map=in={shape}", f"--tensor-map=sum={shape}"),
        *arguments(lanewise, **{"in": tensor}, sum=tensor, x=x, y=y, bytes=size),
        "--arg=image=i32[256]=0",
    ]


def rules(lanewise, *words):
    report = json.loads(lanewise("profile", "--format=json", *words).stdout)
    return {finding["rule"] for finding in report["findings"]}


@pytest.mark.parametrize("card", CARDS)
@pytest.mark.parametrize("kind", range(len(TYPES)))
def test_a_product_is_right_and_has_no_race(lanewise, card, kind):
    words, product = gemm(lanewise, card, kind)
    assert not rules(lanewise, *words, "--save=c=c.npy")
    result = np.load(lanewise.folder / "c.npy").view("i4" if kind == 4 else "f4")
    assert (result == (-product if kind == 1 else product)).all()


@pytest.mark.parametrize("card", CARDS)
@pytest.mark.parametrize(
    "flaw, steps", [(NO_FULL_WAIT, 2), (NO_EMPTY_WAIT, 3), (NO_PRODUCT_WAIT, 3)]
)
def test_a_missing_wait_is_a_race(lanewise, card, flaw, steps):
    assert "data-race" in rules(lanewise, *gemm(lanewise, card, steps=steps, flaw=flaw)[0])


@pytest.mark.parametrize("swizzle, columns", [("", 4), (":32B", 8), (":64B", 16), (":128B", 32)])
def test_a_box_is_swizzled_and_stops_at_the_edge(lanewise, swizzle, columns):
    tensor = np.arange(1, 401, dtype="i4").reshape(10, 40)
    words = box(lanewise, tensor, f"8,{columns}{swizzle}", x=28, y=5, size=32 * columns)
    lanewise("profile", *words, "--save=image=image.npy", "--save=sum=added.npy", status=0)
    at = np.arange(8 * columns)
    image = np.load(lanewise.folder / "image.npy")[at ^ (at >> 5) % (columns // 4) << 2]
    assert (image == np.pad(tensor, (0, 32))[5:13, 28 : 28 + columns].ravel()).all()
    tensor[5:, 28 : 28 + columns] *= 2
    assert (np.load(lanewise.folder / "added.npy") == tensor).all()


@pytest.mark.parametrize(
    "shape, message",
    [("8", "2 numbers"), ("8,3", "16"), ("8,32:64B", "swizzle"), ("8,8:16B", "128B"), ("0,8", "")],
)
def test_a_bad_box_is_refused(lanewise, shape, message):
    words = box(lanewise, np.zeros((10, 40), "i4"), shape)
    assert message in lanewise("profile", *words, status=2).stderr


def test_a_deadlock_says_what_the_mbarrier_lacks(lanewise):
    words = box(lanewise, np.zeros((10, 40), "i4"), size=272)
    said = lanewise("profile", *words, status=2).stderr
    assert "mbarrier deadlock" in said and "272 bytes and has had 256" in said
    said = lanewise("profile", *gemm(lanewise, "h100", flaw=NO_RELEASE)[0], status=2).stderr
    assert "mbarrier deadlock" in said and "arrival" in said


def test_a_cluster_shares_its_memory(lanewise):
    words = [KERNELS, "--target=h100", "--kernel=pair", "--grid=4", "--block=32"]
    words += ["--arg=in=i32[64]=iota", "--arg=out=i32[4,32]=0"]
    assert not rules(lanewise, *words, "--cluster=2", "--arg=flaw=0", "--save=out=out.npy")
    wanted = np.arange(64).reshape(2, 1, 32) * np.array([[3], [2]])
    assert (np.load(lanewise.folder / "out.npy") == wanted.reshape(4, 32)).all()
    assert "data-race" in rules(lanewise, *words, "--cluster=2", "--arg=flaw=1")
    assert "cluster" in lanewise("profile", *words, "--cluster=3", "--arg=flaw=0", status=2).stderr


@pytest.mark.parametrize("card", CARDS)
def test_the_gain_of_another_stage_is_what_it_gains(lanewise, card):
    one, two = (
        lanewise.profile(*gemm(lanewise, card, steps=32, stages=stages)[0])["estimates"]
        for stages in (1, 2)
    )
    pipeline = one["pipeline"]
    assert [role["role"] for role in pipeline["roles"]][-1] == "producer"
    assert pipeline["waiting"] == "consumer" and pipeline["another_stage"]["bytes"] == 80 * 128
    gain = 1 - two["cycles"] / one["cycles"]
    assert gain > 0.2 and pipeline["another_stage"]["gain"] == pytest.approx(gain, abs=0.05)
    assert (one["stalls"]["gmma"] > 0) == (card == "h100")


def test_the_report_draws_each_role(lanewise):
    lines = lanewise("profile", *gemm(lanewise, "h100", steps=16)[0], status=0).stdout.splitlines()
    assert any(line.startswith("consumer warps 0-3 ") for line in lines)
    assert any(line.startswith("producer warp 4 ") for line in lines)


@pytest.mark.parametrize("card", CARDS)
def test_check_knows_every_instruction(lanewise, card):
    report = lanewise.json(KERNELS, f"--target={card}", status=0)
    assert {kernel["unknown_instructions"] for kernel in report["kernels"]} == {0}


def test_cost_prices_a_warpgroups_product(lanewise):
    def matrix_cycles(kind):
        words = [KERNELS, "--target=h100", f"--kernel=gemm<{kind}>", "--format=json"]
        return max(map(float, re.findall(r'"matrix": ([\d.]+)', lanewise("cost", *words).stdout)))

    # Each takes 32 bytes of a row, and narrower types are as much faster.
    assert len({matrix_cycles(kind) for kind in range(len(TYPES))}) == 1
    assert matrix_cycles(0) > 0
