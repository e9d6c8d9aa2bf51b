"""AMD code that a kernel reaches by a call, a long jump, or a section of its own."""

import pytest
from conftest import INDEX
from llvm import known_to_llvm, llvm_tool
from test_amd import CLANG, HSA

CALLS = """#define APART __attribute__((noinline))
static constant float fixed[40] = {3, 1, 4, 1, 5, 9, 2, 6};
APART float by_lane(constant float *t, int i) { return t[i]; }
APART float by_group(constant float *t, int i) { return t[i] + 1; }
APART static float deeper(int i) { return fixed[i]; }
APART static float tail(int i) { return deeper(i + 1); }
APART static float middle(int i) { return tail(i) * 2; }
APART int same(int i) { return i + 1; }
APART int down(int i) { return i < 2 ? i : down(i - 1) * down(i - 2); }
kernel void k(global float *v, constant float *t) {
    int id = get_local_id(0), group = get_group_id(0);
    float x = by_lane(t, id) + by_group(t, group) + middle(id);
    x += t[same(id)];
    x += t[same(group)];
    v[id] = x + down(group);
}"""


def index_lines(report):
    return {f["line"] for f in report["findings"] if f["rule"] == INDEX}


@pytest.mark.parametrize("target", known_to_llvm("gfx900", "gfx1100", "gfx1250"))
def test_a_callee_is_judged_with_its_real_arguments(lanewise, target):
    lanewise.write({"k.cl": CALLS})
    hidden = "-fvisibility=hidden"
    for flags in ["-S", "-o", "k.s"], ["-c", "-o", "k.o"], [hidden, "-o", "k.hsaco"]:
        lanewise.tool(*CLANG, *HSA, f"-mcpu={target}", "k.cl", *flags)
    for name in "k.cl", "k.s", "k.o", "k.hsaco":
        report = lanewise.json(name, "--target", target)
        assert index_lines(report) == {3, 5, 13}, name
        assert any("recursion" in a["message"] for a in report["assumptions"])


@pytest.mark.parametrize("target", known_to_llvm("gfx900", "gfx1201", "gfx1250"))
def test_code_after_a_long_jump_is_analysed(lanewise, target):
    source = """kernel void k(global float *v, constant float *t, int n) {
        int id = get_local_id(0);
        if (n) {
            __asm volatile(".rept 100\\nv_nop\\n.endr");
            for (int i = 0; i < n; i++) v[id + i] = sqrt(v[i]) / v[id];
            return;
        }
        v[id] = t[id] / t[0];
    }"""
    lanewise.write({"k.cl": source})
    short = ["-mllvm", "-amdgpu-s-branch-bits=6"]
    for flags in ["-S", "-o", "k.s"], ["-o", "k.hsaco"]:
        lanewise.tool(*CLANG, *HSA, f"-mcpu={target}", *short, "k.cl", *flags)
    assert "post_" in (lanewise.folder / "k.s").read_text()
    for name in "k.s", "k.hsaco":
        report = lanewise.json(name)
        assert index_lines(report) == {8}, name
        assert not any("not analysed" in a["message"] for a in report["assumptions"])


@pytest.mark.quick
def test_a_template_in_an_unlinked_object_is_analysed(lanewise):
    source = """__attribute__((constant)) const float table[64] = {3, 1, 4, 1, 5};
    template <int N> __attribute__((global)) void k(float *v) {
        *v = table[__builtin_amdgcn_workitem_id_x() * N]; }
    template __attribute__((global)) void k<0>(float *);
    template __attribute__((global)) void k<1>(float *);"""
    lanewise.write({"k.hip": source})
    device = ["--offload-arch=gfx1030", "--cuda-device-only", "-nogpuinc"]
    lanewise.tool(*CLANG, *device, "k.hip", "-S", "-o", "k.s")
    lanewise.tool(llvm_tool("clang"), "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx1030", "-c", "k.s")
    report = lanewise.json("k.o")
    assert [k["name"] for k in report["kernels"]] == ["k<0>", "k<1>"]
    assert [f["entry_points"] for f in report["findings"]] == [["k<1>"]]


IDS = """kernel void k(global float *v, constant float *t) {
    v[0] = t[get_global_id(0)];
    v[1] = t[get_group_id(0)];
}"""


def test_a_missing_library_is_a_failure(lanewise):
    lanewise.write({"k.cl": IDS, "plain.cl": "kernel void k(global int *v) { *v = 1; }"})
    done = lanewise("check", "k.cl", status=2, LANEWISE_DEVICE_LIBRARY="absent")
    assert "get_global_id" in done.stderr and "rocm-device-libs" in done.stderr
    lanewise("check", "plain.cl", status=0, LANEWISE_DEVICE_LIBRARY="absent")


def test_ids_are_known_in_code_that_was_built_without_the_library(lanewise):
    lanewise.write({"k.cl": IDS})
    lanewise.tool(*CLANG, *HSA[:3], "-mcpu=gfx1030", "k.cl", "-c")
    assert index_lines(lanewise.json("k.o")) == {2}


def test_what_libclc_lacks_comes_from_rocms_library(lanewise):
    source = """kernel void k(global float *v, constant float *t, read_only image2d_t image) {
        v[0] = t[get_local_linear_id()];
        v[1] = t[read_imagei(image, (int2)(get_local_id(0), 0)).x];
        v[2] = t[get_num_sub_groups()];
    }"""
    lanewise.write({"k.cl": source})
    report = lanewise.json("k.cl")
    assert index_lines(report) == {2, 3} and report["kernels"][0]["stack_bytes"] == 0


def test_a_table_in_a_header_is_the_users_however_it_is_spelled(lanewise):
    header = """constant float WEIGHTS[64] = {3, 1, 4}, weights[64] = {1, 5, 9};
    #define UPPER(i) WEIGHTS[i]
    #define LOWER(i) weights[i]
    """
    source = """#include "tables.h"
    kernel void upper(global float *v) { v[get_local_id(0)] = UPPER(get_local_id(0) & 63); }
    kernel void lower(global float *v) { v[get_local_id(0)] = LOWER(get_local_id(0) & 63); }
    kernel void library(global double *d) { d[get_local_id(0)] = sin(d[get_local_id(0)]); }"""
    lanewise.write({"k.cl": source, "tables.h": header})
    report = lanewise.json("k.cl", "--target", "gfx1030", "--level", "hint")
    found = {f["resource"]: f["severity"] for f in report["findings"] if f["rule"] == INDEX}
    assert found.pop("WEIGHTS") == found.pop("weights") == "warning"
    assert set(found.values()) == {"hint"}  # the tables of `sin`


@pytest.mark.parametrize("target", ["gfx900", "gfx1030", "gfx1201"])
def test_addresses_that_differ_only_in_their_high_words_are_not_uniform(lanewise, target):
    source = """kernel void k(global float *v, global float *far) {
        size_t id = get_local_id(0);
        float x = far[id << 30];
        v[id] = x;
    }"""
    lanewise.write({"k.cl": source})
    assert f"+{1 << 32} B" in lanewise("annotate", "k.cl", "--target", target).stdout
