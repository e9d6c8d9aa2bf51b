"""Tensor maps, clusters and asynchronous products: their results, their faults and their time."""

import ctypes
import json
import re

import numpy as np
import pytest
from conftest import TESTS
from test_programs import RUNTIME

KERNELS = TESTS / "kernels" / "hopper.cu"
CARDS = ["h100", "b200"]
NO_FULL_WAIT, NO_EMPTY_WAIT, NO_PRODUCT_WAIT, NO_RELEASE, NO_SUMS_WAIT = 1, 2, 3, 4, 5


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


def box(lanewise, tensor, shape="8,8", x=0, y=0, size=256, adds=1):
    return [
        *(KERNELS, "--target=h100", "--kernel=box", "--block=1", "--counts-only"),
        *(f"--tensor-map=in={shape}", f"--tensor-map=sum={shape}"),
        *arguments(lanewise, **{"in": tensor}, sum=tensor, x=x, y=y, bytes=size, adds=adds),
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


def test_sums_that_are_read_too_soon_are_a_race(lanewise):
    said = lanewise("profile", *gemm(lanewise, "b200", flaw=NO_SUMS_WAIT)[0], status=1).stdout
    assert "column 0 of tensor memory" in said and "`tcgen05.commit`" in said


def test_a_deadlock_comes_with_the_race_that_led_to_it(lanewise):
    done = lanewise("profile", *gemm(lanewise, "h100", steps=12, flaw=NO_EMPTY_WAIT)[0], status=2)
    assert "mbarrier deadlock" in done.stderr and "data-race" in done.stdout


@pytest.mark.parametrize("span, columns", [(0, 4), (32, 8), (64, 16), (128, 32), (64, 4)])
def test_a_box_is_swizzled_and_stops_at_the_edge(lanewise, span, columns):
    swizzle, pitch = f":{span}B" * (span > 0), max(span // 4, columns)
    tensor = np.arange(1, 401, dtype="i4").reshape(10, 40)
    words = box(lanewise, tensor, f"8,{columns}{swizzle}", x=28, y=5, size=32 * columns)
    lanewise("profile", *words, "--save=image=image.npy", "--save=sum=added.npy", status=0)
    at = np.arange(8 * pitch).reshape(8, pitch)[:, :columns]
    image = np.load(lanewise.folder / "image.npy")[at ^ (at >> 5) % (pitch // 4) << 2]
    assert (image == np.pad(tensor, (0, 32))[5:13, 28 : 28 + columns]).all()
    tensor[5:, 28 : 28 + columns] *= 2
    assert (np.load(lanewise.folder / "added.npy") == tensor).all()


@pytest.mark.parametrize("packing, bits", [("b4x16", 4), ("b4x16_p64", 4), ("b6x16_p32", 6)])
def test_packed_elements_are_padded_and_only_they_are_counted(lanewise, packing, bits):
    tensor = np.random.default_rng(bits).integers(1, 256, (3, 32 * bits), "u1")
    words = box(lanewise, tensor, f"2,128:{packing}", x=128, y=1, size=32 * bits, adds=0)
    lanewise("profile", *words, "--save=image=image.npy", status=0)
    image = (
        np.load(lanewise.folder / "image.npy").view("u1").reshape(-1, 16 if "p" in packing else 8)
    )
    assert (image[:16, : 2 * bits].reshape(2, -1) == tensor[1:, 16 * bits :]).all()
    assert not image[:, 2 * bits :].any()


def encoded(call, tensor, *words, steps, swizzle=0, kind=3, sizes=None):
    """The driver's status, and its tensor map of an array at address 0."""
    room = np.zeros(192, "u1")
    tensor_map, rank = room[-room.ctypes.data % 64 :][:128], tensor.ndim
    status = getattr(ctypes.CDLL(str(RUNTIME / "libcuda.so.1")), f"cuTensorMapEncode{call}")(
        *(ctypes.c_void_p(tensor_map.ctypes.data), kind, rank, None),
        (ctypes.c_uint64 * rank)(*(sizes or tensor.shape[::-1])),
        (ctypes.c_uint64 * rank)(*tensor.strides[-2::-1]),
        *((ctypes.c_int * len(x))(*x) if isinstance(x, list) else x for x in (*words, steps)),
        *(0, swizzle, 0, 0),
    )
    return status, tensor_map


def copy_rows(lanewise, tensor_map, tensor, mode, at, size):
    """The words in shared memory after a load, and an empty tensor after a store of them."""
    values = {
        "map": tensor_map,
        "tensor": tensor,
        "other": 0 * tensor,
        "at": np.array(at + [0] * 4, "i4"),
    }
    words = [KERNELS, "--target=b200", "--kernel=rows", "--block=1", "--counts-only", "--no-checks"]
    words += arguments(lanewise, **values, image="i32[256]=0", mode=mode, bytes=size)
    lanewise("profile", *words, "--save=image=image.npy", "--save=other=stored.npy", status=0)
    return np.load(lanewise.folder / "image.npy"), np.load(lanewise.folder / "stored.npy")


def test_im2col_walks_through_the_windows_of_a_convolution(lanewise):
    tensor = np.arange(1, 241, dtype="i4").reshape(2, 5, 6, 4)
    # A filter of 3 by 3 with a padding of 1 and a stride of 2 along the width, at its tap (2, 0)
    status, tensor_map = encoded("Im2col", tensor, [-1, -1], [-1, -1], 4, 32, steps=[1, 2, 1, 1])
    image, _ = copy_rows(lanewise, tensor_map, tensor, 1, [0, 1, 0, 0, 2, 0], 32 * 16)
    taps = np.pad(tensor, ((0, 1), (1, 1), (1, 1), (0, 0)))[:, :5, 2::2].reshape(-1, 4)
    assert status == 0 and (image[:128] == taps[4:36].ravel()).all()
    for lower in [-129, 0], [6, 0]:
        assert encoded("Im2col", tensor, lower, [0, 0], 4, 32, steps=[1] * 4)[0] == 1


def test_four_rows_are_gathered_and_scattered(lanewise):
    tensor, chosen = np.arange(1, 81, dtype="i4").reshape(10, 8), [7, 0, 12, 3]
    _, tensor_map = encoded("Tiled", tensor, [4, 1], steps=[1, 1])
    image, stored = copy_rows(lanewise, tensor_map, tensor, 2, [4, *chosen], 64)
    assert (image[:16] == np.pad(tensor, ((0, 3), (0, 0)))[chosen, 4:].ravel()).all()
    assert (stored == tensor * np.isin(np.arange(10), chosen)[:, None] * (np.arange(8) >= 4)).all()


@pytest.mark.parametrize("swizzle, atoms", [(4, 4), (6, 2)])
def test_a_swizzle_keeps_its_atoms_whole(lanewise, swizzle, atoms):
    tensor = np.arange(256, dtype="i4").reshape(8, 32)
    _, tensor_map = encoded("Tiled", tensor, [32, 8], steps=[1, 1], swizzle=swizzle)
    image, stored = copy_rows(lanewise, tensor_map, tensor, 0, [0, 0], 1024)
    for row, got in enumerate(image.reshape(8, atoms, -1)):
        assert (got[np.arange(atoms) ^ row % atoms].ravel() == tensor[row]).all()
    assert (stored == tensor).all()


def test_a_store_packs_six_bits_of_each_byte(lanewise):
    tensor = np.random.default_rng(6).integers(0, 256, (1, 96), "u1")
    _, tensor_map = encoded("Tiled", tensor, [128, 1], steps=[1, 1], kind=15, sizes=[128, 1])
    image, stored = copy_rows(lanewise, tensor_map, tensor, 0, [0, 0], 96)
    bits = np.unpackbits(image.view("u1")[:128, None], axis=1, bitorder="little")[:, :6]
    assert (stored == np.packbits(bits, bitorder="little")).all()


def test_a_bulk_reduction_reaches_another_block(lanewise):
    words = [KERNELS, "--target=h100", "--kernel=reduce", "--block=1", "--cluster=2"]
    assert not rules(lanewise, *words, "--arg=out=u32[12]=0", "--save=out=out.npy")
    assert np.load(lanewise.folder / "out.npy").tolist() == [2, 3, 4, 5, 1, 2, 0, 0, 2, 0, 1, 2]


def test_no_warp_misses_a_phase_that_another_ends_alone(lanewise):
    assert not rules(lanewise, KERNELS, "--target=h100", "--kernel=watch", "--block=96")


def test_a_dropped_arrival_is_not_waited_for_again(lanewise):
    words = ["profile", KERNELS, "--target=h100", "--kernel=leave", "--block=64", "--counts-only"]
    lanewise(*words, "--arg=drops=1", status=0)
    assert (
        "expects 64 arrivals and has had 32" in lanewise(*words, "--arg=drops=0", status=2).stderr
    )


@pytest.mark.parametrize(
    "shape, message",
    [
        ("8", "2 numbers"),
        ("8,3", "16"),
        ("8,32:64B", "swizzle"),
        ("8,8:16B", "128B"),
        ("0,8", ""),
        ("8,64:b4x16_p64", "128 in the box"),
    ],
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


@pytest.mark.parametrize("card, cycles", [("h100", 8), ("b200", 4 * 20)])
def test_cost_prices_an_asynchronous_product(lanewise, card, cycles):
    def matrix_cycles(kind):
        words = [KERNELS, f"--target={card}", f"--kernel=gemm<{kind}>", "--format=json"]
        return max(map(float, re.findall(r'"matrix": ([\d.]+)', lanewise("cost", *words).stdout)))

    # Each takes 32 bytes of a row, and narrower types are as much faster.
    assert len({matrix_cycles(kind) for kind in range(len(TYPES))}) == 1
    assert matrix_cycles(0) > 0 and matrix_cycles(0) % cycles == 0
