"""Unmodified scripts under `lanewise profile`. scripts/test-python runs these."""

import json
import os
import subprocess
import sys

TRITON = """
import torch, triton, triton.language as tl
@triton.jit
def spread(out, x):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(out + i, tl.load(x + i * 32))
x = torch.arange(1 << 22, device="cuda", dtype=torch.float32)
out = torch.empty(1 << 17, device="cuda")
spread[(512,)](out, x)
assert out.is_cuda and torch.equal(out, x[::32])
"""

NUMBA = """
import numpy as np
from numba import cuda
@cuda.jit
def double(x):
    x[cuda.grid(1)] *= np.float32(cuda.bfloat16(2))  # bfloat16 links with CUDA source
x = np.ones(1024, "f4")
double[4, 256](x)
assert (x == 2).all()
"""

CORE = """
import numpy as np
from cuda.core import Device, LaunchConfig, LegacyPinnedMemoryResource, Program, launch
device = Device()
device.set_current()
source = 'extern "C" __global__ void count(int *p) { p[threadIdx.x] += threadIdx.x; }'
kernel = Program(source, "c++").compile("cubin").get_kernel("count")
buffer = LegacyPinnedMemoryResource().allocate(128)
values = np.from_dlpack(buffer).view("i4")
values[:] = 0
stream = device.create_stream()
builder = stream.create_graph_builder().begin_building()
launch(builder, LaunchConfig(grid=1, block=32), kernel, buffer)
graph = builder.end_building().complete()
for _ in range(2):
    graph.launch(stream)
stream.sync()
assert values[31] == 62
"""


RACE = """
import numpy as np
from numba import cuda
@cuda.jit(cache=True)
def reverse(n, grid, values):
    values[cuda.threadIdx.x] = values[n - 1 - cuda.threadIdx.x] + grid[0, 0]
reverse[1, 64](64, cuda.to_device(np.ones((2, 2))), cuda.to_device(np.ones(64)))
"""

GRID_SYNC = """
import numpy as np
from numba import cuda
@cuda.jit
def rotate(rows):
    i, grid = cuda.grid(1), cuda.cg.this_grid()
    for row in range(1, len(rows)):
        rows[row, i] = rows[row - 1, (i + 70) % 256]
        grid.sync()
rows = np.tile(np.arange(256), (4, 1))
rotate[4, 64](rows)
assert (rows[3] == np.roll(rows[0], -210)).all()
"""

SHARING = """
import torch, triton, triton.language as tl
from numba import cuda
@cuda.jit
def double(x):
    x[cuda.grid(1)] *= 2
@triton.autotune([triton.Config({}, num_warps=w) for w in (1, 2)], key=[])
@triton.jit
def increment(x):
    tl.store(x + tl.arange(0, 64), tl.load(x + tl.arange(0, 64)) + 1)
x = torch.ones(64, device="cuda")
odd = cuda.as_cuda_array(x[1::2])
x += 2
double[1, 32](odd)
increment[(1,)](x)
assert x[:2].tolist() == [4, 7] and odd.copy_to_host()[0] == 7
assert not hasattr(torch.ones(1), "__cuda_array_interface__")
x.resize_(1000)
increment[(1,)](x)
assert x[:2].tolist() == [5, 8]
"""


def run(folder, script, *options):
    (folder / "script.py").write_text(script)
    command = [os.environ["LANEWISE"], "profile", "--format=json", *options]
    words = [*command, "--", sys.executable, "script.py"]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True)


def profile(folder, script, *options):
    done = run(folder, script, *options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["launches"][0]


def test_triton_is_advised_and_captured(tmp_path):
    launch = profile(tmp_path, TRITON, "--target=h100", "--capture=saved")
    advice = launch["advice"][0]
    assert (launch["target"], advice["file"][-9:], advice["line"]) == ("sm_90", "script.py", 6)
    assert "tl.max_contiguous" in advice["message"]
    replay = [os.environ["LANEWISE"], "profile", "--exact", tmp_path / "saved"]
    assert "bit for bit" in subprocess.check_output(replay, text=True)


def test_numba_gets_lines_without_asking(tmp_path):
    launch = profile(tmp_path, NUMBA)
    stores = [line for line in launch["lines"] if line["counts"]["global_store_requests"]]
    assert launch["kernel"] == "double" and [line["line"] for line in stores] == [6]


def test_numba_is_advised_in_its_own_words(tmp_path):
    script = NUMBA.replace("np.float32(cuda.bfloat16(2))", "2.0 / (x[0] * 0.0 + 1.0) ** 1.5")
    script = script.replace("x[0]", "x[cuda.grid(1)]").replace("1024", "1 << 16")
    advice = profile(tmp_path, script.replace("[4, 256]", "[256, 256]"))["advice"][0]
    assert advice["kind"] == "single-precision" and "`float32(0.5)`" in advice["message"]


def test_a_race_in_numba_has_its_words_and_names(tmp_path):
    report = json.loads(run(tmp_path, RACE).stdout)
    assert "`values`" in report["findings"][0]["message"]
    assert report["launches"][0]["file"].endswith("script.py")
    assert not list(tmp_path.rglob("*.nbc"))  # Numba's cache is kept for a real GPU


def test_numba_synchronises_a_grid(tmp_path):
    assert profile(tmp_path, GRID_SYNC)["kernel"] == "rotate"
    done = run(tmp_path, GRID_SYNC.replace("grid.sync()", "grid.sync() if row > 2 else None"))
    assert "`cuda.threadfence()`" in json.loads(done.stdout)["findings"][0]["help"][0]


def test_any_kernel_can_use_a_tensor(tmp_path):
    profile(tmp_path, SHARING)


def test_cuda_core_compiles_and_launches_a_graph(tmp_path):
    assert profile(tmp_path, CORE)["total"]["launches"] == 2


def test_a_static_runtime_is_named(tmp_path):
    done = run(tmp_path, "from cuda.bindings import runtime\nruntime.cudaFree(0)")
    assert done.returncode == 2 and "use cuda.bindings.driver" in done.stderr
