"""Sweeps lanewise's occupancy against cuda_occupancy.h, which runs on the host."""

import subprocess

from conftest import ROOT, cuda_tool

# Threads and KiB of shared memory for an SM, from the CUDA Programming Guide.
SWEEP = r"""
#include <cstdio>
#include <cuda_occupancy.h>
extern "C" {
#include "gpu/occupancy.h"
}

static const int machines[][3] = {{75, 1024, 64}, {80, 2048, 164}, {86, 1536, 100}, {87, 1536, 164},
    {88, 1536, 100}, {101, 1536, 228},
    {89, 1536, 100}, {90, 2048, 228}, {100, 2048, 228}, {103, 2048, 228}, {110, 1536, 228},
    {120, 1536, 100}, {121, 1536, 100}};

static int theirs(const int *machine, lw_demand demand) {
    cudaOccDeviceProp p;
    p.computeMajor = machine[0] / 10;
    p.computeMinor = machine[0] % 10;
    p.maxThreadsPerBlock = 1024;
    p.maxThreadsPerMultiprocessor = machine[1];
    p.regsPerBlock = p.regsPerMultiprocessor = 65536;
    p.warpSize = 32;
    p.numSms = 1;
    p.sharedMemPerBlock = 48 * 1024;
    p.sharedMemPerMultiprocessor = machine[2] * 1024;
    p.reservedSharedMemPerBlock = machine[0] >= 80 ? 1024 : 0;
    p.sharedMemPerBlockOptin = p.sharedMemPerMultiprocessor - p.reservedSharedMemPerBlock;
    cudaOccFuncAttributes f;
    f.maxThreadsPerBlock = 1024;
    f.numRegs = demand.registers;
    f.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    f.maxDynamicSharedSizeBytes = demand.shared;
    f.numBlockBarriers = demand.barriers;
    cudaOccDeviceState state;
    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &p, &f, &state, demand.threads,
                                                demand.shared))
        return -1;
    return result.activeBlocksPerMultiprocessor;
}

int main() {
    long cases = 0, wrong = 0;
    for (const int *m : machines)
        for (unsigned threads = 1; threads <= 1024; threads += 31)
            for (unsigned registers = 1; registers <= 255; registers++)
                for (unsigned shared = 0; shared < 240000; shared = shared * 3 / 2 + 333) {
                    lw_demand d = {threads, registers, shared, (unsigned)(cases++ % 17)};
                    const lw_architecture *a = lw_architecture_of(m[0]);
                    int blocks = theirs(m, d);
                    bool good = blocks == (int)lw_occupancy_of(a, d).blocks;
                    if (cases % 13 == 0) {
                        lw_cliff above = lw_cliff_above(a, d), below = lw_cliff_below(a, d);
                        good &= !above.exists || theirs(m, above.demand) > blocks;
                        good &= !below.exists || theirs(m, below.demand) < blocks;
                        // Each is the nearest: one step back, nothing has changed.
                        lw_demand up = above.demand, down = below.demand;
                        ++(up.registers != registers ? up.registers : up.shared);
                        --(down.registers != registers ? down.registers : down.shared);
                        good &= !above.exists || theirs(m, up) == blocks;
                        good &= !below.exists || theirs(m, down) == blocks;
                    }
                    if (!good && wrong++ < 5)
                        fprintf(stderr, "sm_%d: %u threads, %u registers, %u bytes, %u bars: %d\n",
                                m[0], threads, registers, shared, d.barriers, blocks);
                }
    printf("%ld %ld\n", cases, wrong);
}
"""


def test_occupancy_equals_the_toolkits(tmp_path):
    (tmp_path / "sweep.cpp").write_text(SWEEP)
    toolkit = cuda_tool("nvcc").resolve().parent.parent
    flags = ["-O2", "-I", ROOT / "src", "-I", toolkit / "include"]
    subprocess.run(["gcc", *flags, "-c", ROOT / "src/gpu/occupancy.c"], cwd=tmp_path, check=True)
    subprocess.run(["g++", *flags, "sweep.cpp", "occupancy.o"], cwd=tmp_path, check=True)
    done = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True, check=True)
    cases, wrong = map(int, done.stdout.split())
    assert cases > 1_000_000
    assert wrong == 0, done.stderr
