"""Holds the checks that `profile` makes to the marks in races/.

// caught: RULE SEVERITY [TEXT]   a finding is on this line, with TEXT in its message

A finding that no mark names fails the test. The verdicts are model-labelled.
"""

import json
import re

import numpy as np
import pytest
from conftest import ROOT, TESTS, check_snapshot, cuda_tool

FOLDER = TESTS / "races"
ONE_RACE = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Totals { uint total[]; };
void main() {
    uint slot = gl_LocalInvocationID.x;
    if (gl_WorkGroupID.x >= FIRST && gl_WorkGroupID.x <= LAST)
        total[slot] = total[slot] * 3 + gl_WorkGroupID.x;
}
"""
RACY = ["race.comp", "-DFIRST=0", "-DLAST=9999", "--grid=200", "--arg=u32[64]=1"]


def profile(lanewise, *words, **options):
    return json.loads(
        lanewise("profile", "--counts-only", "--format=json", *words, **options).stdout
    )


def hold_to_marks(path, findings):
    found = {f["line"]: f for f in findings}
    marks = {
        number: mark.groups()
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if (mark := re.search(r"// caught: (\S+) (\w+) ?(.*)", line))
    }
    assert sorted((f["line"], f["rule"], f["severity"]) for f in findings) == [
        (number, rule, severity) for number, (rule, severity, _) in marks.items()
    ]
    for number, (_, _, text) in marks.items():
        assert text in found[number]["message"]
        assert found[number]["help"]


@pytest.mark.parametrize("target", ["sm_86", "sm_90"])
def test_kernels(lanewise, target):
    report = profile(lanewise, FOLDER / "kernels.cu", "--target", target, "--", status=1)
    hold_to_marks(FOLDER / "kernels.cu", report["findings"])
    assert report["program"]["exit_status"] == 0
    assert report["counts"]["waived"] == 1
    assert {launch["checked"]["blocks"] for launch in report["launches"]} == {4}


@pytest.mark.parametrize("wave", [32, 64])
def test_shader(lanewise, wave):
    report = profile(lanewise, FOLDER / "shader.comp", "--grid=2", "--wave", wave, status=1)
    hold_to_marks(FOLDER / "shader.comp", report["findings"])


def test_the_page_of_undefined_value(lanewise):
    page = (ROOT / "docs" / "rules" / "undefined-value.md").read_text()
    found = {}
    for kind, code in re.findall(r"## (Bad|Good)\n\n```hlsl\n(.*?)```", page, re.S):
        lanewise.write({"example.hlsl": code})
        found[kind] = [f["rule"] for f in profile(lanewise, "example.hlsl")["findings"]]
    assert found == {"Bad": ["undefined-value"], "Good": []}


def test_a_cubin_with_no_ptx_says_what_was_not_checked(lanewise):
    lanewise.write(
        {
            "bare.cu": """extern "C" __global__ void k(int *data) {
    __shared__ int a[64], b[64], c[64];
    int t = threadIdx.x;
    a[t] = b[t] = c[t] = t;
    data[t] = a[t ^ 1];
    __syncwarp();
    data[t] += b[t ^ 1] + c[t ^ 32];
}"""
        }
    )
    lanewise.tool(cuda_tool("nvcc"), "-cubin", "-arch=sm_86", "bare.cu")
    report = profile(lanewise, "bare.cubin", "--block=64", status=1)
    assert sorted(f["severity"] for f in report["findings"]) == ["error", "warning"]
    assert any("without -lineinfo" in a for a in report["launches"][0]["assumptions"])


@pytest.mark.quick
def test_findings_have_the_forms_and_controls_of_check(lanewise):
    lanewise.write({"race.comp": ONE_RACE})
    text = lanewise("profile", *RACY, status=1).stdout
    check_snapshot("run-time-race", text[text.index("error[") :])
    sarif = json.loads(lanewise("profile", *RACY, "--format=sarif", status=1).stdout)
    assert [r["ruleId"] for r in sarif["runs"][0]["results"]] == ["data-race"]
    lanewise("profile", *RACY, "--fail-on=never", status=0)
    assert "Nothing was checked" in lanewise("profile", *RACY, "--no-checks", status=0).stdout
    lanewise.write({"lanewise.json": {"rules": {"data-race": "warning"}}})
    assert profile(lanewise, *RACY, status=0)["counts"]["warning"] == 1
    lanewise("profile", *RACY, "--fail-on=warning", status=1)
    lanewise.write({"lanewise.json": {"rules": {"data-race": "off"}}})
    assert profile(lanewise, *RACY, status=0)["findings"] == []


@pytest.mark.long
def test_a_sample_says_what_it_covered_and_exact_covers_all(lanewise):
    lanewise.write({"race.comp": ONE_RACE})
    launch = ["race.comp", "-DFIRST=70001", "-DLAST=70002", "--grid=100000", "--arg=u32[64]=1"]
    sampled = lanewise("profile", *launch, status=0).stdout.splitlines()[-1]
    assert re.fullmatch(r"[\d,]+ of 100,000 groups checked .*; --exact checks all", sampled)
    exact = profile(lanewise, *launch, "--exact", status=1)
    assert exact["launches"][0]["checked"]["blocks"] == 100000


def test_a_racy_run_saves_the_results_of_blocks_in_order(lanewise):
    lanewise.write({"race.comp": ONE_RACE})
    lanewise("profile", *RACY, "--jobs=4", "--save=0=out.npy", status=1)
    expected = 1
    for group in range(200):
        expected = (expected * 3 + group) % 2**32
    assert (np.load(lanewise.folder / "out.npy") == expected).all()


FRESH = """__global__ void count(int *bins) { atomicAdd(&bins[threadIdx.x % 4], 1); }
__global__ void add(float *sums) { sums[threadIdx.x] += 1; }
__global__ void blend(float *out, float old) { out[threadIdx.x] = 1 + old * out[threadIdx.x]; }
__global__ void count_cleared(int *bins) { atomicAdd(&bins[threadIdx.x % 4], 1); }
template <class T> T *fresh() { T *p; cudaMalloc(&p, 256); return p; }
int main()
{
    int *bins = fresh<int>(), *cleared = fresh<int>(), first = 0;
    cudaMemset(cleared, 0, 16);
    count<<<1, 32>>>(bins);
    add<<<1, 32>>>(fresh<float>());
    blend<<<1, 32>>>(fresh<float>(), 0);
    count_cleared<<<1, 32>>>(cleared);
    cudaMemcpy(&first, bins, 4, cudaMemcpyDeviceToHost);
    return first == 8 ? 0 : 3;
}
"""


def test_an_allocation_that_nothing_wrote_is_undefined(lanewise):
    lanewise.write({"app.cu": FRESH})
    words = ("profile", "app.cu", "--counts-only", "--format=json", "--")
    found = json.loads(lanewise(*words, status=1).stdout)["findings"]
    assert [(f["rule"], f["line"]) for f in found] == [
        ("undefined-value", 1),
        ("undefined-value", 2),
    ]
