"""The recorder, run on a modelled card whose figures it has to recover."""

import csv
import json

import pytest
from conftest import OPTIMISED, ROOT, Runner
from test_programs import nvcc

# Small, so that the run is short, and unlike any real card, so that no default can pass.
CARD = {
    "like": "rtx3090",
    "sms": 4,
    "clock_mhz": 1200,
    "l2_kib": 512,
    "dram_gbs": 48,
    "dram_bits": 64,
    "fp32_rate": 128,
    "integer_rate": 32,
    "fp16_rate": 32,
    "fp64_rate": 4,
    "special_rate": 8,
    "tensor_rate": 256,
    "tensor_fp32_rate": 128,
    "access_rate": 8,
    "wavefront_cycles": 2,
    "special_cycles": 40,
    "fp64_cycles": 90,
    "barrier_cycles": 70,
    "shared_cycles": 50,
    "l1_cycles": 60,
    "l2_cycles": 330,
    "dram_ns": 300,
    "constant_miss_cycles": 120,
    "replay_cycles": 3,
    "atomic_cycles": 9,
    "float_atomic_cycles": 11,
    "instruction_kib": 32,
    "slice_flits": 0.25,
    "port_flits": 0.4,
    "port_bytes": 20,
    "l2_bytes": 64,
    "dram_one_way": 0.8,
    "dram_both_ways": 0.6,
    "block_ns": 400,
    "block_rate": 0.03,
    "relaunch_cycles": 2500,
}


@pytest.fixture(scope="module")
def on_card(tmp_path_factory, cache):
    lanewise = Runner(tmp_path_factory.mktemp("recorder"), cache, OPTIMISED)
    lanewise.write({"tiny.json": CARD})
    nvcc(lanewise, "-arch=sm_86", ROOT / "recorder" / "record.cu", "-o", "record")
    return lanewise


def record(lanewise, *words):
    # The threads of a benchmark all store their results to one word that nothing reads.
    options = "--target=tiny.json", "--counts-only", "--no-checks", "-o", "report.txt"
    return lanewise("profile", *options, "--", "./record", "--brief", *words, status=0).stdout


def test_it_recovers_the_figures_as_a_file_that_lanewise_reads(on_card):
    text = record(on_card, "card")
    found = {name: value[0] for name, value in json.loads(text).items() if isinstance(value, list)}
    given = {name: value for name, value in CARD.items() if name != "like"}
    assert {name: found[name] for name in given} == pytest.approx(given, rel=0.06)
    on_card.write({"recorded.json": text})
    words = ROOT / "tests/kernels/mechanisms.cu", "--kernel=halve", "--grid=512", "--block=256"
    real, recorded = (
        on_card.profile(*words, "--no-advice", f"--target={card}")["estimates"]["duration_ns"]
        for card in ("tiny.json", "recorded.json")
    )
    assert recorded == pytest.approx(real, rel=0.03)


def test_its_rows_describe_the_launches_that_it_timed(on_card):
    columns = (ROOT / "bench" / "measured.csv").read_text().partition("\n")[0].split(",")
    lines = record(on_card, "launches", "tiny.json", "pad<").splitlines()
    rows = [dict(zip(columns, cells, strict=True)) for cells in csv.reader(lines)]
    assert [row["kernel"] for row in rows] == ["pad<false>", "pad<true>"]
    for row in rows:
        words = f"--kernel={row['kernel']}", f"--target={row['card']}", *row["launch"].split()
        estimates = on_card.profile(ROOT / row["cubin"], *words, "--warm")["estimates"]
        assert estimates["duration_ns"] == pytest.approx(int(row["measured_ns"]), rel=0.03)
