"""The cycle model, held to published times and to a card's figures; its accounts and advice."""

import csv

import numpy as np
import pytest
from conftest import ROOT, TESTS, card_figures, check_snapshot, top_stall

LIMITS = TESTS / "kernels" / "limits.cu"
FIXES = TESTS / "kernels" / "fixes.cu"
MEASURED = TESTS / "kernels" / "measured.cu"
CHAIN = ["profile/scoreboard.cu", "--kernel=chain", "--block=128"]
CARDS = ["t4", "a100", "a4500", "a6000", "rtx3090", "rtx4090", "l40", "h100", "rtx5090"]


def launch(lanewise, kernel, grid, block, *words, file=LIMITS):
    return lanewise.profile(file, "--kernel", kernel, "--grid", grid, "--block", block, *words)


def published(card, *kernels):
    """The rows of bench/measured.csv for a card and the kernels whose names start like these."""
    rows = csv.DictReader((ROOT / "bench" / "measured.csv").read_text().splitlines())
    return [
        pytest.param(row, id=f"{row['kernel']}-{row['launch'].split()[3]}")
        for row in rows
        if row["card"] == card and row["kernel"].startswith(kernels)
    ]


def repeat_launch(lanewise, row, options):
    words = f"--kernel={row['kernel']}", f"--target={row['card']}", f"--clock={row['clock_mhz']}"
    return lanewise.profile(MEASURED, *words, *options.split(), "--no-advice")["estimates"]


@pytest.mark.parametrize("row", published("a4500", "addConst", "transpose"))
@pytest.mark.long
def test_time_and_top_stall_are_those_that_nsight_measured(lanewise, row):
    estimates = repeat_launch(lanewise, row, row["launch"])
    assert estimates["duration_ns"] == pytest.approx(int(row["measured_ns"]), rel=0.05)
    assert top_stall(estimates) == row["stall"]
    assert estimates["duration_ns"] == pytest.approx(int(row["modelled_ns"]), rel=0.005), (
        "the model has changed, so run bench/accuracy.py"
    )


@pytest.mark.parametrize("row", published("a40", "init", "read", "scale", "triad"))
@pytest.mark.long
def test_streams_take_the_measured_time_at_each_occupancy(lanewise, row):
    """A sixteenth of the launch is run, which is still twenty times the size of L2."""
    _, grid, _, block, *_ = row["launch"].split()
    part = row["launch"].replace(grid, str(int(grid) // 16)).replace(str(2**28), str(2**24))
    time = repeat_launch(lanewise, row, part)["duration_ns"]
    # Large blocks are bound by bandwidth, and small ones by latency, where the model is less exact.
    tolerance = {"768": 0.05, "256": 0.09, "64": 0.18}[block]
    assert time == pytest.approx(int(row["measured_ns"]) / 16, rel=tolerance)


@pytest.mark.parametrize("name", CARDS)
@pytest.mark.long
def test_a_stream_takes_the_time_of_its_bytes(lanewise, name):
    card = card_figures(lanewise, name)
    profile = launch(lanewise, "wide_stream", 16384, 256, "--target", name, "--no-advice")
    estimates = profile["estimates"]
    bytes_per_cycle = card["dram_gbs"] * card["dram_one_way"] * 1e3 / card["clock_mhz"]
    cycles = 16384 * 256 * 64 / bytes_per_cycle
    assert estimates["cycles"] - card["launch_cycles"] == pytest.approx(cycles, rel=0.03)
    assert estimates["busiest"] == "dram"


@pytest.mark.long
def test_dram_keeps_its_own_time_at_any_clock(lanewise):
    slow, fast = (
        launch(lanewise, "stream", 16384, 256, f"--clock={mhz}")["estimates"]
        for mhz in (1500, 3000)
    )
    assert fast["limit"] == "memory" and fast["busiest"] == "dram"
    assert fast["duration_ns"] == pytest.approx(slow["duration_ns"], rel=0.1)
    assert fast["duration_ns"] == pytest.approx(fast["cycles"] / 3, abs=1)


@pytest.mark.parametrize(
    ("kind", "rate", "limit"),
    [("float", "fp32_rate", "issue"), ("double", "fp64_rate", "arithmetic")],
)
@pytest.mark.long
def test_arithmetic_runs_at_the_cards_rate(lanewise, kind, rate, limit):
    card = card_figures(lanewise)
    blocks = 12 * card["sms"]
    profile = launch(lanewise, f"arithmetic<{kind}>", blocks, 128, "--arg=x=0.5")
    estimates = profile["estimates"]
    least = 12 * 128 * 1024 / card[rate]
    # The loop's own instructions, and those around it, take issue slots from FP32 but not FP64.
    if limit == "issue":
        least = profile["counts"]["warp_instructions"] / card["sms"] / 4
        assert least > 12 * 128 * 1024 / card[rate]
    assert least < estimates["cycles"] - card["launch_cycles"] < 1.07 * least
    assert estimates["limit"] == limit


@pytest.mark.quick
def test_each_level_of_memory_has_its_latency(lanewise):
    def step(words):
        ring = ["--arg=zeros=u32[1048576]=0", "--arg=stride=32", f"--arg=words={words}"]
        first, second = (
            launch(lanewise, "chase", 1, 1, *ring, f"--arg=steps={n}")["estimates"]["cycles"]
            for n in (4096, 8192)
        )
        return (second - first) / 4096

    card = card_figures(lanewise)
    l1, l2, dram = step(1 << 10), step(1 << 16), step(1 << 20)
    assert l2 - l1 == pytest.approx(card["l2_cycles"] - card["l1_cycles"], rel=0.05)
    assert dram - l2 == pytest.approx(card["dram_ns"] * card["clock_mhz"] / 1000, rel=0.05)


@pytest.mark.long
def test_later_waves_are_extrapolated(lanewise):
    card = card_figures(lanewise)
    few, more, many = (
        launch(lanewise, "pad<true>", waves * 6 * card["sms"], 256, file=FIXES)["estimates"]
        for waves in (4, 12, 52)
    )
    assert many["blocks_modelled"] < 52 * 6
    assert many["cycles"] - more["cycles"] == pytest.approx(
        5 * (more["cycles"] - few["cycles"]), rel=0.05
    )


@pytest.mark.parametrize(("grid", "which"), [(84, 0), (84, 50), (3000, 0), (3000, 2900)])
def test_the_longest_block_is_a_floor(lanewise, grid, which):
    profile = launch(lanewise, "one_long_block", grid, 64, f"--arg=which={which}", "--exact")
    # Each of its 20,000 multiply-adds waits four cycles for the one before.
    chain = 4 * 20000
    assert (
        chain
        < profile["estimates"]["cycles"] - card_figures(lanewise)["launch_cycles"]
        < 1.1 * chain
    )
    assert not which or any(f"block {which} " in text for text in profile["assumptions"])


@pytest.mark.quick
def test_every_warp_cycle_has_one_reason(in_tests):
    profile = in_tests.profile(*CHAIN)
    estimates = profile["estimates"]
    each = sum(estimates["stalls"].values())
    lifetime = each * profile["counts"]["warp_instructions"] / 4
    assert lifetime + card_figures(in_tests)["launch_cycles"] == pytest.approx(
        estimates["cycles"], 0.03
    )
    assert 1 + sum(estimates["hazards"].values()) == pytest.approx(each)
    by_line = sum(sum(line["estimates"]["stalls"].values()) for line in profile["lines"])
    assert by_line == pytest.approx(each)


def test_a_wait_is_charged_to_the_user_and_to_the_load(in_tests):
    lines = in_tests.profile(*CHAIN)["lines"]
    instructions = [i for line in lines for i in line["instructions"]]
    user = max(instructions, key=lambda i: i["estimates"]["stalls"].get("long_scoreboard", 0))
    load = max(instructions, key=lambda i: i["estimates"]["stalls_caused"])
    assert load["text"].startswith("LDG") and user["text"].startswith("I")
    assert user["estimates"]["awaited"]["address"] == load["address"]
    assert load["estimates"]["stalls_caused"] == user["estimates"]["stalls"]["long_scoreboard"]


def test_the_tape_shows_each_hollow(in_tests):
    tape = in_tests.profile(*CHAIN, "--tape")["estimates"]["tape"]
    loads = {mark["address"] for mark in tape if mark["unit"] == "global"}
    hollows = [mark for mark in tape if mark.get("hollow") == "long_scoreboard"]
    assert len(hollows) == 64 and all(mark["awaited"] in loads for mark in hollows)
    assert all(a["cycle"] < b["cycle"] for a, b in zip(tape, tape[1:], strict=False))


@pytest.mark.long
def test_the_sweep_finds_where_warps_stop_helping(lanewise):
    def sweep(kernel, *words):
        return launch(lanewise, kernel, 2016, 128, "--sweep=warps", *words)["estimates"]

    waiting, busy = sweep("stream"), sweep("arithmetic<float>", "--arg=x=0.5")
    assert [point["warps"] for point in waiting["sweep"]] == list(range(4, 49, 4))
    use = [point["issue_utilisation"] for point in waiting["sweep"]]
    assert use[2] == pytest.approx(3 * use[0], rel=0.2)
    assert busy["useful_warps"] <= 20 < waiting["useful_warps"]


def test_sampling_leaves_memory_and_counts_alone(lanewise):
    profiles = [
        launch(lanewise, "tally", 300, 64, "--arg=u32[8]=0", "--save=0=out.npy", *words)
        for words in (["--counts-only"], [])
    ]
    assert np.load(lanewise.folder / "out.npy")[0] == 300 * 64
    assert profiles[0]["counts"] == profiles[1]["counts"] and not profiles[0].get("estimates")
    assert profiles[1]["estimates"]["busiest"] == "atomic"


def test_any_thread_count_gives_the_same_estimates(lanewise):
    one, many = (launch(lanewise, "two_hazards", 500, 256, jobs) for jobs in ("-j1", "-j4"))
    assert one == many


@pytest.mark.quick
def test_report(in_tests):
    check_snapshot("timing", in_tests("profile", *CHAIN, "--sweep=warps").stdout)


PRODUCTS = r"""
template <int count> __global__ void doubles(double *out, double a) {
    double c[4][2] = {};
#pragma unroll 16
    for (int i = 0; i < count; i++)
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%2}, {%0,%1};"
                     : "+d"(c[i % 4][0]), "+d"(c[i % 4][1]) : "d"(a));
    out[threadIdx.x] = c[0][0] + c[1][1] + c[2][0] + c[3][1];
}
template <bool high> __global__ void dots(int *out, int a) {
    int sum = threadIdx.x;
#pragma unroll
    for (int i = 0; i < 64; i++)
        sum = high ? __dp2a_hi(a, sum, sum) : __dp2a_lo(a, sum, sum);
    out[threadIdx.x] = sum;
}
template __global__ void doubles<256>(double *, double);
template __global__ void doubles<512>(double *, double);
template __global__ void dots<true>(int *, int);
template __global__ void dots<false>(int *, int);
"""


def test_a_product_costs_what_its_modifiers_mean(lanewise):
    lanewise.write({"products.cu": PRODUCTS})

    def cycles(kernel):
        words = "--target=h100", "--no-advice", "--arg=a=1"
        return launch(lanewise, kernel, 1, 1024, *words, file="products.cu")["estimates"]["cycles"]

    card = card_figures(lanewise, "h100")
    added = 32 * 256 * (8 * 8 * 4) / (2 * card["fp64_rate"])  # the tensor cores double the rate
    assert cycles("doubles<512>") - cycles("doubles<256>") == pytest.approx(added, rel=0.05)
    assert cycles("dots<true>") == cycles("dots<false>")


def test_local_memory_is_written_back_only_if_it_overflows_l2(lanewise):
    """On an RTX 2080 Ti, KTT's counters show every spilled byte of such kernels reaching DRAM."""
    kernel = """__global__ void k(int *v, int n) {
        int own[128];
        for (int i = 0; i < n; i++) own[i] = i;
        if (own[v[0] & 3] < 0) v[1] = 1;
    }"""
    lanewise.write({"k.cu": kernel})

    def share_written(words):
        options = "--target=t4", "--grid=1920", "--block=256", "--no-advice", "--no-checks"
        memory = lanewise.profile("k.cu", *options, f"--arg=n={words}")["estimates"]["memory"]
        return memory["dram"]["written_bytes"] / memory["l2"]["written_bytes"]

    assert share_written(8) == 0 and share_written(128) > 0.8
