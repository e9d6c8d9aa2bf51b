"""The cycle model's parts beyond the SM: L2's slices, write-back, block starts and warm caches."""

import json

import numpy as np
import pytest
from conftest import ROOT, TESTS, card_figures, top_stall

KERNELS = TESTS / "kernels" / "mechanisms.cu"
M = 1 << 20

pytestmark = pytest.mark.long


def launch(lanewise, kernel, grid, block, *words):
    shape = f"--grid={grid}", f"--block={block}"
    return lanewise.profile(KERNELS, f"--kernel={kernel}", *shape, "--no-advice", *words)


def estimate(*words):
    return launch(*words)["estimates"]


def test_scattered_stores_fill_the_slices_ports(lanewise):
    """The times are those that were measured on a card."""
    scatter, tiled = (
        estimate(lanewise, kernel, "128,256", "32,16", "--target=rtx4090", "--arg=n=4096")
        for kernel in ("scatter", "tiled")
    )
    assert scatter["duration_ns"] == pytest.approx(523712, rel=0.25)
    # That report shows DRAM at 8,045 MHz, where the card's nominal clock is 10,501.
    assert tiled["duration_ns"] == pytest.approx(145120 * 8045 / 10501, rel=0.1)
    assert (scatter["busiest"], tiled["busiest"]) == ("l2", "dram")


def test_atomics_on_a_table_queue_and_get_the_blame(lanewise):
    words = "--target=h100", f"--arg=bytes=u8[{4 * M}]=random:0..256", f"--arg=size={4 * M}"
    profile = launch(lanewise, "tally", 1056, 512, *words)
    estimates = profile["estimates"]
    # An H100 took 276 ms for 256 times as many bytes.
    assert estimates["duration_ns"] == pytest.approx(276130000 / 256, rel=0.3)
    assert estimates["limit"] == estimates["error_class"] == "contention"
    instructions = [i for line in profile["lines"] for i in line["instructions"]]
    cause = max(instructions, key=lambda i: i["estimates"]["stalls_caused"])
    assert "RED" in cause["text"]
    assert cause["estimates"]["stalls_caused"] > 0.7 * sum(estimates["stalls"].values())
    on_chip = estimate(lanewise, "tally_on_chip", 1056, 256, *words)
    assert on_chip["duration_ns"] < estimates["duration_ns"] / 50


def test_the_card_starts_only_so_many_blocks(lanewise):
    card = card_figures(lanewise, "a100-80")
    tiny, usual = (
        estimate(lanewise, "halve", 2 * M // block, block, "--target=a100-80")
        for block in (32, 1024)
    )
    assert tiny["cycles"] == pytest.approx(2 * M / 32 / card["block_rate"], rel=0.1)
    assert tiny["busiest"] == "blocks" != usual["busiest"]


def test_dirty_lines_reach_dram_even_if_l2_could_hold_them(lanewise):
    card = card_figures(lanewise)
    memory = estimate(lanewise, "fill_part", 5120, 256, "--arg=stride=1")["memory"]
    left = card["dirty_share"] * card["l2_kib"] * 1024
    assert memory["l2"]["written_bytes"] == pytest.approx(5 * M, rel=0.02)
    assert memory["dram"]["written_bytes"] == pytest.approx(5 * M - left, rel=0.05)
    assert memory["dram"]["read_bytes"] == 0


@pytest.mark.parametrize(("card", "has_ecc"), [("t4", True), ("rtx2080-ti", False)])
def test_a_partial_store_reads_its_sector_under_error_correction(lanewise, card, has_ecc):
    memory = estimate(lanewise, "fill_part", 8192, 256, f"--target={card}", "--arg=stride=2")[
        "memory"
    ]
    assert memory["dram"]["read_bytes"] == pytest.approx(16 * M * has_ecc, rel=0.05)


def test_a_warm_launch_finds_in_l2_what_fits_there(lanewise):
    cold, warm, too_large = (
        estimate(lanewise, "halve", grid, 256, *words)
        for grid, *words in ([2048], [2048, "--warm"], [16384, "--warm"])
    )
    assert [e["memory"]["l2"]["hit_rate"] for e in (cold, warm, too_large)] == [0, 1, 0]
    assert warm["memory"]["dram"]["bytes"] == 0 and warm["cycles"] < 0.7 * cold["cycles"]
    assert warm["launch_cycles"] < cold["launch_cycles"]


def test_a_programs_events_see_l2_and_each_argument(lanewise):
    done = lanewise(
        "profile", "--no-advice", "-o", "r.txt", TESTS / "programs/timing_loop.cu", "--"
    )
    times = {name: float(time) for name, time in map(str.split, done.stdout.splitlines())}
    assert times["second"] < 0.7 * times["first"]
    assert times["strided"] > 3 * times["first"]
    assert times["evicted"] > 1.2 * times["second"]


def test_throughput_is_that_of_the_bytes_and_the_products(lanewise):
    estimates = estimate(lanewise, "halve", 16384, 256)
    memory, card = estimates["memory"], card_figures(lanewise)
    assert memory["footprint_bytes"] == pytest.approx(32 * M, rel=0.03)
    for level in "l1", "l2", "dram":
        assert memory[level]["read_bytes"] == pytest.approx(16 * M, rel=0.03)
    assert memory["dram"]["peak_gbs"] == card["dram_gbs"] > memory["dram"]["gbs"]
    assert estimates["arithmetic"].keys() == {"fp32"}
    assert estimates["arithmetic"]["fp32"]["operations"] == 4 * M


def test_the_output_that_long_blocks_end_with_is_counted(lanewise):
    words = "--kernel=tiled_sgemm --grid=64,64 --block=16,16 --arg=n=1024 --no-advice --no-checks"
    memory = lanewise.profile(ROOT / "bench/kernels/kernels.cu", *words.split())["estimates"][
        "memory"
    ]
    assert memory["footprint_bytes"] == pytest.approx(12 * M, rel=0.05)
    assert M < memory["dram"]["written_bytes"] <= 4 * M


def test_a_sample_finds_the_one_long_block(lanewise):
    lengths = np.full(20000, 40000, np.int32)
    lengths[10] = 20000000
    np.save(lanewise.folder / "lengths.npy", lengths)
    profile = launch(lanewise, "rows", 20000, 128, "--arg=lengths=@lengths.npy")
    assert profile["blocks_run"] < 20000
    assert profile["estimates"]["cycles"] > 4 * 20000000
    assert any("block 10 " in text for text in profile["assumptions"])


def test_a_loop_that_outgrows_the_instruction_cache_waits_for_its_code(lanewise):
    lanewise.write({"small.json": json.dumps({"like": "a6000", "instruction_kib": 16})})
    fits, outgrows = (
        estimate(lanewise, "long_loop", 1, 32, "--arg=trips=40", f"--target={card}")
        for card in ("a6000", "small.json")
    )
    assert top_stall(fits) == "wait"
    assert outgrows["stalls"]["no_instruction"] > 3 * fits["stalls"]["no_instruction"]
