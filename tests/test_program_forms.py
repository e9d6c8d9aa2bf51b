"""The forms of ordinary CUDA programs: several languages, libraries and linked device code."""

import numpy as np
import pytest
from test_programs import PROGRAMS, all_passed, nvcc, profile

LINKED = [PROGRAMS / "linked.cu", PROGRAMS / "linked_library.cu"]
TARGETS = ["sm_75", "sm_86", "sm_90", "sm_120"]

MAIN = """#include <cstdio>
extern "C" int in_c(int);
int in_cxx(int);
__global__ void add(int *p, int n) { *p += n; }
int main() {
    int *p;
    cudaMallocManaged(&p, 4);
    add<<<1, 1>>>(p, in_c(3) + in_cxx(4));
    cudaDeviceSynchronize();
    printf("got %d\\n", *p);
}
"""
# Neither is valid CUDA: the first is not C++, and the second has a type that CUDA also has.
IN_C = """#include <stdlib.h>
#include <math.h>
int in_c(int n) { int *new = calloc(1, sizeof *new); return *new + lround(cbrt(n * n * n)) * 10; }
"""
IN_CXX = "struct float3 { int x; };\nint in_cxx(int n) { return float3{n}.x; }\n"
PARTS = {"main.cu": MAIN, "c part.c": IN_C, "part.cpp": IN_CXX}


def output_of(lanewise, *words, status=0):
    return lanewise("profile", "--counts-only", "-o", "report.txt", *words, "--", status=status)


def test_each_source_is_compiled_in_its_own_language(lanewise):
    lanewise.write(PARTS | {"main.cpp": MAIN, "bad.c": "\nint f(void) { return x; }"})
    assert output_of(lanewise, *PARTS, "-std=c++17", "-lm").stdout == "got 34\n"
    # A C++ file with a kernel in it is CUDA.
    assert output_of(lanewise, "main.cpp", "c part.c", "part.cpp").stdout == "got 34\n"
    assert "bad.c:2" in output_of(lanewise, "main.cu", "bad.c", status=2).stderr


def test_objects_and_libraries_are_linked(lanewise):
    lanewise.write(PARTS | {"my libs/keep": ""})
    lanewise.tool("gcc", "-c", "c part.c", "-o", "c.o")
    lanewise.tool("ar", "rc", "my libs/libplain.a", "c.o")
    lanewise.tool("g++", "-shared", "-fPIC", "part.cpp", "-o", "my libs/libshared.so")
    for words in (
        ["c.o", "main.cu", "my libs/libshared.so"],
        ["-lplain", "-l", "shared", "main.cu", "-Lmy libs", "-lcudart"],
    ):
        assert output_of(lanewise, *words).stdout == "got 34\n"
    assert "-labsent" in output_of(lanewise, *PARTS, "-labsent", status=2).stderr
    assert "absent.o" in output_of(lanewise, *PARTS, "absent.o", status=2).stderr
    assert "for building a program" in lanewise("profile", "main.cu", "-lm", status=2).stderr


@pytest.mark.long
@pytest.mark.parametrize("target", TARGETS)
def test_linked_device_code_runs(lanewise, target):
    _, said = profile(lanewise, "--target", target, "-rdc=true", "--no-advice", *LINKED, "--")
    assert all_passed(said) and "reported 42\n" in said, said


@pytest.mark.long
def test_device_code_in_a_static_library_is_linked_and_replays(lanewise):
    nvcc(lanewise, "-arch=sm_80", "-dc", *LINKED, shared=False)
    lanewise.tool("ar", "rc", "libdevice.a", "linked_library.o")
    options = ["--target=sm_80", "--counts-only", "--kernel=points", "--capture=saved"]
    assert all_passed(profile(lanewise, *options, "linked.o", "-L.", "-ldevice", "--")[1])
    assert "bit for bit" in lanewise.profile("saved")["against_capture"]


@pytest.mark.long
@pytest.mark.parametrize("options", [*(f"--target={t}" for t in TARGETS), "-rdc=true"])
def test_alloca_recursion_the_heap_and_parameters_by_address(lanewise, options):
    _, said = profile(lanewise, options, "--no-advice", PROGRAMS / "functions.cu", "--")
    assert all_passed(said), said


@pytest.mark.long
def test_a_debug_build_runs(lanewise):
    nvcc(lanewise, "-G", "-arch=sm_86", PROGRAMS / "functions.cu")
    assert all_passed(profile(lanewise, "--counts-only", "--", "./a.out")[1])


@pytest.mark.long
@pytest.mark.parametrize("kernel", ["allocates_in_kernel", "destroys"])
def test_a_capture_keeps_the_stack_limit_and_the_heap(lanewise, kernel):
    options = ["--counts-only", "--capture=saved", "--kernel", kernel]
    profile(lanewise, *options, PROGRAMS / "functions.cu", "--")
    assert "bit for bit" in lanewise.profile("saved")["against_capture"]


ALONE = """#include <cstdio>
__global__ void fills(int *out) {
    int count = 0;
    void *kept[9];
    while (count < 9 && (kept[count] = malloc(1 << 20))) count++;
    free(kept[2]);
    out[0] = count;
    out[1] = malloc(2 << 20) != 0;
    free(kept[3]);
    out[2] = malloc(2 << 20) == kept[2];
}
__global__ void frees(char **out, int offset, int times) {
    *out = (char *)malloc(64);
    for (int i = 0; i < times; i++) free(*out + offset);
}
__global__ void overflows(int *out, int n) {
    volatile int *values = (int *)alloca(n * 4);
    values[0] = 1;
    *out = values[0];
}
__global__ void prints(int *out) { out[blockIdx.x] = printf("%d of %d\\n", blockIdx.x, gridDim.x); }
"""


def test_a_kernel_alone_has_a_heap_that_joins_what_is_freed(lanewise):
    lanewise.write({"k.cu": ALONE})
    lanewise.profile(
        "k.cu", "--kernel=fills", "--block=1", "--arg=out=i32[3]=7", "--save=out=out.npy"
    )
    assert np.load(lanewise.folder / "out.npy").tolist() == [8, 0, 1]
    frees = ["profile", "k.cu", "--kernel=frees", "--block=1", "--arg=out=u64[1]=0"]
    lanewise(*frees, "--arg=offset=0", "--arg=times=1", status=0)
    for offset, times in [(16, 1), (0, 2)]:
        said = lanewise(*frees, f"--arg=offset={offset}", f"--arg=times={times}", status=2).stderr
        assert "`free` was given" in said and "k.cu:14" in said


def test_alloca_beyond_the_stack_is_a_fault(lanewise):
    lanewise.write({"k.cu": ALONE})
    lanewise("profile", "k.cu", "--kernel=overflows", "--arg=n=200", status=0)
    said = lanewise("profile", "k.cu", "--kernel=overflows", "--arg=n=200000", status=2).stderr
    assert "the thread's stack" in said


def test_what_a_kernel_alone_prints_is_reported(lanewise):
    lanewise.write({"k.cu": ALONE})
    words = ["k.cu", "--kernel=prints", "--grid=30", "--block=1", "--arg=out=i32[30]=0"]
    launch = lanewise.profile(*words, "--save=out=out.npy")
    assert launch["printed"] == "".join(f"{i} of 30\n" for i in range(30))
    assert np.load(lanewise.folder / "out.npy").tolist() == [2] * 30
    text = lanewise("profile", *words).stdout
    assert "printed: 19 of 30\n" in text and "printed 30 lines in all" in text
