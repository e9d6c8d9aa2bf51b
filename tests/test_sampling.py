"""A sample of a large launch holds the grid's corners, and they stand only for themselves."""

import itertools

import pytest

pytestmark = pytest.mark.long

KERNELS = """
__device__ bool is_at(int x, int y, int z) {
    return blockIdx.x == x && blockIdx.y == y && blockIdx.z == z;
}
__device__ float churn(float x, int n) {
    #pragma unroll 1
    for (int i = 0; i < n; i++) x = x * 0.5f + 1;
    return x;
}
__global__ void plain(float *v, int x, int y, int z) {
    v[is_at(x, y, z) ? 64 : 1] = churn(v[0], 100);
}
__global__ void ticketed(float *v, int *tickets, int x, int y, int z) {
    v[is_at(x, y, z) ? 64 : 1] = churn(atomicAdd(tickets, 1), 100);
}
__global__ void heavy_ends(float *v) {
    bool at_end = blockIdx.x == 0 || blockIdx.x == gridDim.x - 1;
    #pragma unroll 1
    for (int i = 0; i < (at_end ? 100000 : 1); i++) v[i % 64] = churn(v[0], 100);
}
__global__ void rising(float *v, int *tickets) {
    v[1] = churn(atomicAdd(tickets, 1), 100);
    if (blockIdx.x >= gridDim.x / 2) v[2] = 1;
}
__global__ void chained(float *v, volatile int *finished) {
    while (*finished < (int)blockIdx.x) {}
    v[blockIdx.x == gridDim.x - 1 ? 64 : 1] = churn(v[0], blockIdx.x < 8 ? 10000 : 1);
    *finished = blockIdx.x + 1;
}
__global__ void early(float *v) { v[blockIdx.x == 77 ? 64 : 1] = churn(v[0], 100); }
"""
SHADER = """#version 450
layout(local_size_x = 32) in;
layout(binding = 0) buffer Values { float v[]; };
void main() {
    float x = v[0];
    for (int i = 0; i < 100; i++) x = x * 0.5 + 1;
    v[gl_WorkGroupID.xy == uvec2(59999, 0) ? 64 : 1] = x;
}
"""
GRID = (3001, 701, 53)
CORNERS = list(itertools.product(*((0, size - 1) for size in GRID)))


def run(lanewise, kernel, *words, status):
    lanewise.write({"k.cu": KERNELS})
    words = ["k.cu", "--kernel", kernel, "--block=32", "--arg=v=f32[64]=0", *words]
    return lanewise("profile", *words, status=status).stderr if status else lanewise.profile(*words)


@pytest.mark.parametrize(("kernel", "corners"), [("plain", CORNERS), ("ticketed", CORNERS[-2:])])
def test_a_fault_in_any_corner_is_found(lanewise, kernel, corners):
    for x, y, z in corners:
        place = [f"--arg=x={x}", f"--arg=y={y}", f"--arg=z={z}"]
        said = run(
            lanewise, kernel, "--grid={},{},{}".format(*GRID), *place, "--counts-only", status=2
        )
        assert "out of bounds" in said and f"block ({x},{y},{z})" in said


@pytest.mark.quick
def test_a_fault_in_a_shaders_corner_is_found(lanewise):
    lanewise.write({"k.comp": SHADER})
    said = lanewise("profile", "k.comp", "--grid=60000,50000", "--arg=f32[64]=0", status=2).stderr
    assert "out of bounds" in said and "group (59999,0,0)" in said


def test_heavy_corners_do_not_bias_the_estimates(lanewise):
    blocks = 50_000_000
    launch = run(lanewise, "heavy_ends", f"--grid={blocks}", "--counts-only", status=0)
    stores = 2 * 100_000 + blocks - 2
    assert launch["sampled"]
    assert launch["counts"]["global_store_requests"] == 2 * 100_000 + launch["blocks_run"] - 2
    assert launch["estimates"]["global_store_requests"] == pytest.approx(stores, rel=1e-9)
    by_line = sum(line["estimates"]["global_store_requests"] for line in launch["lines"])
    assert by_line == pytest.approx(stores, rel=1e-9)


def test_a_kernel_with_atomics_is_sampled_from_all_over_its_grid(lanewise):
    launch = run(lanewise, "rising", "--grid=50000000", "--counts-only", status=0)
    assert launch["sampled"]
    assert launch["estimates"]["global_store_requests"] == pytest.approx(75e6, rel=0.01)


def test_blocks_that_wait_for_each_other_all_run(lanewise):
    said = run(
        lanewise, "chained", "--grid=100000", "--arg=finished=i32[1]=0", "--counts-only", status=2
    )
    assert "out of bounds" in said and "block (99999,0,0)" in said


def test_a_fault_that_only_the_cycle_model_meets_is_reported(lanewise):
    said = run(lanewise, "early", "--grid=2000000000", "--no-advice", status=2)
    assert "out of bounds" in said and "block (77,0,0)" in said
