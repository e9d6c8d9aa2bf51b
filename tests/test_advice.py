"""Advice: that it names what limits a kernel, foretells the gain, and can be followed."""

import re

import pytest
from conftest import TESTS, top_stall

from advice import ADVICE, LOCAL_FIXES, REWRITES

LIMITS = TESTS / "kernels" / "limits.cu"


def launch(lanewise, kernel, grid, block, *words, file=LIMITS):
    return lanewise.profile(file, "--kernel", kernel, "--grid", grid, "--block", block, *words)


def kinds(profile):
    return [advice["kind"] for advice in profile["advice"]]


def before_and_after(lanewise, pair):
    before = lanewise.profile(*pair.words(pair.before))
    after = lanewise.profile(*pair.words(pair.after), "--no-advice")
    return before, after["estimates"]["cycles"] / before["estimates"]["cycles"]


def is_marked(pair, advice):
    line = pair.file.read_text().splitlines()[advice["line"] - 1]
    return pair.kind in line.partition("//")[2].split()


@pytest.mark.parametrize("pair", REWRITES, ids=lambda pair: pair.before)
@pytest.mark.long
def test_the_first_advice_names_the_fix_and_its_time(lanewise, pair):
    before, time_left = before_and_after(lanewise, pair)
    advice = before["advice"][0]
    assert advice["kind"] == pair.kind and advice["gain"] > 0.2 and advice["line"]
    assert 1 - advice["gain"] == pytest.approx(time_left, rel=0.25)
    assert "<true>" not in pair.after or is_marked(pair, advice)


@pytest.mark.parametrize("pair", LOCAL_FIXES, ids=lambda pair: pair.kind)
@pytest.mark.long
def test_advice_foretells_a_real_fix(lanewise, pair):
    before, time_left = before_and_after(lanewise, pair)
    # One warp for each SM is also too few, which is a change to the launch.
    advice = next(a for a in before["advice"] if a["kind"] != "more-blocks")
    gain = 1 - time_left
    assert advice["kind"] == pair.kind and gain > 0.3
    assert gain - 0.06 < advice["gain"] < gain + 0.15
    assert pair.kind in ("occupancy", "local-memory") or is_marked(pair, advice)


def test_a_record_that_moves_in_pieces_is_to_be_vectorised(lanewise):
    profile = launch(lanewise, "move_records", 84, 256, file=ADVICE)
    assert kinds(profile) == ["vectorise"] and "__align__(16)" in profile["advice"][0]["message"]


@pytest.mark.parametrize(("kernel", "grid"), [("triangle", 1), ("library_branches", 8)])
def test_no_regrouping_of_one_warp_or_inside_the_maths_library(lanewise, kernel, grid):
    words = ["--arg=data=f64[]=random:0..2"] * (grid > 1)
    profile = launch(lanewise, kernel, grid, 32, *words, file=ADVICE)
    assert profile["counts"]["divergent_branches"] and "uniform-branch" not in kinds(profile)


@pytest.mark.long
def test_a_register_cap_leaves_room_for_what_a_loop_carries(lanewise):
    profile = launch(
        lanewise, "many_sums", 1008, 128, "--arg=trips=8", "--arg=in=f32[]=0", file=ADVICE
    )
    assert profile["estimates"]["warps_that_fit"] <= 12
    caps = re.findall(r"registers from \d+ to (\d+)", str(profile["advice"]))
    assert all(int(cap) > 128 for cap in caps)


def test_padding_keeps_wide_accesses_aligned(lanewise):
    advice = launch(lanewise, "fragments", 1, 32, file=ADVICE)["advice"]
    assert "by 16 bytes" in advice[0]["message"] and "row % 8" in advice[0]["message"]
    assert "by 16 bytes" in lanewise("check", ADVICE, "--kernel=fragments", "--block=32").stdout


@pytest.mark.long
def test_no_gain_passes_drams_bandwidth_and_the_report_says_so(lanewise):
    words = ADVICE, "--kernel=row_products", "--grid=4096", "--block=32"
    profile = lanewise.profile(*words)
    assert profile["estimates"]["gain_together"] < 0.1 > profile["advice"][0]["gain"]
    text = " ".join(lanewise("profile", *words).stdout.split())
    assert re.search(r"No change .* gains 3%: DRAM's bandwidth is busy for 9\d%", text)


def test_one_threads_work_cannot_be_regrouped_away(lanewise):
    assert not any(a["worthwhile"] for a in launch(lanewise, "one_lane", 504, 256)["advice"])


PRODUCT = """__global__ void product(const float *a, const float *b, float *c, const int *order) {
    int row = (blockIdx.y * 8 + threadIdx.y) * TILE, column = blockIdx.x * 32 * TILE + threadIdx.x;
    float sums[TILE][TILE] = {};
#pragma unroll 4
    for (int k = 0; k < 256; k++)
        for (int i = 0; i < TILE * TILE; i++)
            sums[i / TILE][i % TILE] += a[(row + i / TILE) * 256 + AT] *
                                        b[k * 1024 + column + i % TILE * 32];
    for (int i = 0; i < TILE * TILE; i++)
        c[(row + i / TILE) * 1024 + column + i % TILE * 32] = sums[i / TILE][i % TILE];
}"""


@pytest.mark.long
def test_tiling_is_advised_where_threads_can_know_what_they_share(lanewise):
    lanewise.write({"a.cu": PRODUCT})
    before, after, looked_up = (
        launch(
            lanewise,
            "product",
            f"{32 // tile},{128 // tile}",
            "32,8",
            f"-DTILE={tile}",
            f"-DAT={at}",
            file="a.cu",
        )
        for tile, at in [(1, "k"), (4, "k"), (1, "order[k]")]
    )
    advice = before["advice"][0]
    gain = 1 - after["estimates"]["cycles"] / before["estimates"]["cycles"]
    assert (advice["kind"], advice["line"]) == ("reuse", 7) and abs(
        gain - advice["gain"]
    ) < 0.25 < gain
    assert "reuse" not in [a["kind"] for a in looked_up["advice"]]


def test_loads_that_depend_on_each_other_are_not_batched(lanewise):
    ring = ["--arg=stride=32", "--arg=words=65536", "--arg=steps=99", "--arg=zeros=u32[65536]=0"]
    for profile in launch(lanewise, "chase", 1, 1, *ring), launch(lanewise, "running_sum", 1, 32):
        assert top_stall(profile["estimates"]) == "long_scoreboard" and profile["advice"] == []


def test_a_hazard_that_costs_no_time_is_said_to(lanewise):
    words = [LIMITS, "--kernel=triples", "--grid=8192", "--block=256"]
    advice = lanewise.profile(*words)["advice"]
    assert advice and all(a["kind"] == "coalesce" and not a["worthwhile"] for a in advice)
    text = lanewise("profile", *words).stdout
    assert "cost next to no time" in text and "at its memory limit" in text


@pytest.mark.long
def test_hazards_that_hide_each_other_are_not_called_harmless(lanewise):
    words = [LIMITS, "--kernel=two_hazards", "--grid=1008", "--block=256"]
    profile = lanewise.profile(*words)
    assert profile["advice"][0]["gain"] < 0.15 and profile["estimates"]["gain_together"] > 0.7
    text = lanewise("profile", *words).stdout
    assert "hide each other" in text and "no need to" not in text
