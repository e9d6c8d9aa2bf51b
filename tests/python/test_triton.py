"""Triton and PyTorch on lanewise, in sessions. scripts/test-python runs these."""

import math
from types import SimpleNamespace

import lanewise
import pytest
import torch
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma
from triton.experimental.gluon.nvidia import hopper
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def scale(out, x, n, out_step, x_step, factor, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + i * x_step, i < n)
    tl.store(out + i * out_step, values * factor, i < n)


LOAD_LINE = scale.fn.__code__.co_firstlineno + 3


def scaled(x, factor, out=None):
    out = torch.empty(len(x), device=x.device) if out is None else out
    scale[(triton.cdiv(len(x), 512),)](out, x, len(x), out.stride(0), x.stride(0), factor, 512)
    return out


def test_views_strides_and_aliases_on_plain_cpu_tensors():
    x = torch.arange(4000.0)
    with lanewise.triton("a100") as gpu:
        scaled(x[1::2], 0.5, out=x[::2])
    assert x[:4].tolist() == [0.5, 1, 1.5, 3]
    (launch,) = gpu.report.launches
    loads = [line for line in launch.json["lines"] if line["counts"]["global_load_requests"]]
    assert [(line["file"][-14:], line["line"]) for line in loads] == [("test_triton.py", LOAD_LINE)]
    assert not torch.cuda.is_available()


def test_tensors_say_where_the_script_put_them():
    with lanewise.triton("h100"):
        host = torch.ones(4)
        there = host.to("cuda", torch.float32)
        there += 1
        assert host.tolist() == [1] * 4 and not host.is_cuda and not there.cpu().is_cuda
        assert (there * 2)[1:].device == torch.zeros(1, device=0).device == torch.device("cuda:0")
        assert not host.copy_(there).is_cuda and torch.empty_like(there).is_cuda
        assert torch.nn.Linear(2, 2).cuda().weight.is_cuda
        assert torch.as_tensor(host, device="cuda").is_cuda and not host.is_cuda
        assert torch.cuda.get_device_capability() == (9, 0)
        torch.set_default_device("cuda")
        assert torch.ones(1).is_cuda and not torch.ones(1, device="cpu").is_cuda


def test_half_precision_is_summed_as_on_a_gpu():
    with lanewise.triton():
        x, bias = torch.ones(8192, 8).half().cuda(), torch.zeros(8).half().cuda().requires_grad_()
        torch.nn.functional.layer_norm(x, (8,), x[0], bias).backward(x)
        assert bias.grad.tolist() == [8192] * 8


def test_autocast_and_output_types_are_a_gpus():
    with lanewise.triton():
        x, total = torch.ones(8, 8, device="cuda"), torch.ones(8, 8, device="cuda")
        with torch.autocast("cuda", torch.bfloat16):
            assert (x @ x).dtype == torch.bfloat16 and (x @ x).softmax(0).dtype == torch.float32
            assert (x + x).dtype == (x.cpu() @ x.cpu()).dtype == torch.float32
        torch.addmm(total, x.half(), x.half(), out_dtype=torch.float32, out=total)
        assert total.dtype == torch.float32 and total[0, 0] == 9


def test_what_a_training_script_does(tmp_path):
    with lanewise.triton() as gpu:
        with torch.device("cuda"), torch.cuda.device(0), torch.cuda.nvtx.range("make"):
            model = torch.compile(torch.nn.Linear(4, 4).to(torch.float64))
        generator = torch.Generator("cuda").manual_seed(1)
        x = torch.randn(4, device="cuda", dtype=torch.float64, generator=generator)
        optimiser, before = torch.optim.AdamW(model.parameters()), model.bias.clone()
        model(x).sum().backward()
        optimiser.step()
        assert model.bias.is_cuda and not torch.equal(model.bias, before)
        torch.save(model.state_dict(), tmp_path / "saved")
        assert torch.load(tmp_path / "saved", map_location="cuda")["bias"].is_cuda
        assert isinstance(generator, torch.Generator | torch.cuda.CUDAGraph | torch.cuda.device)
    assert "`torch.compile` was ignored" in gpu.report.text


def test_a_backward_function_is_redirected_too():
    class Triple(torch.autograd.Function):
        forward = staticmethod(lambda _, x: scaled(x, 3.0))

        @staticmethod
        def backward(_, gradient):
            assert gradient.is_cuda
            return scaled(gradient, 3.0, torch.empty(len(gradient), device="cuda"))

    with lanewise.triton():
        x = torch.ones(100, device="cuda", requires_grad=True)
        (Triple.apply(x) * 2).sum().backward()
        assert x.grad.is_cuda and x.grad.tolist() == [6] * 100


@triton.jit
def gather(out, table, pair):
    source = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    tl.store(out + tl.program_id(0), tl.load(source) * pair[0] + pair[1])


def test_tables_of_pointers_and_tuples():
    with lanewise.triton():
        parts = [torch.full((1,), float(i), device="cuda") for i in (3, 4)]
        out = torch.empty(2, device="cuda")
        gather[(2,)](out, torch.tensor([p.data_ptr() for p in parts], device="cuda"), (2.0, -7))
        assert out.tolist() == [-1, 1]


@triton.jit
def product(a, b, c):
    tile = tl.dot(a.load([tl.program_id(0) * 64, 0]), b.load([0, 0]))
    c.store([tl.program_id(0) * 64, 0], tile.to(tl.float16))


@pytest.mark.parametrize("card", ["a100", "h100"])
def test_tensor_descriptors(card):
    a, b, c = (torch.rand(rows, 64).half() for rows in (100, 64, 100))
    with lanewise.triton(card) as gpu:
        product[(2,)](*(TensorDescriptor.from_tensor(t, [64, 64]) for t in (a, b, c)))
    torch.testing.assert_close(c, a @ b)
    assert gpu.report.duration_ns > 0 and not gpu.report.errors


@gluon.jit
def gather_pixels(image, out):
    tile = gl.allocate_shared_memory(image.dtype, image.block_shape, image.layout)
    barrier = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(barrier, count=1)
    mbarrier.expect(barrier, image.block_type.nbytes)
    tma.async_load_im2col(image, [0, -1, 0, 0], [0, 0], barrier, tile)
    mbarrier.wait(barrier, 0)
    tma.async_store(out, [0, 0], tile)
    tma.store_wait(0)


def test_a_descriptor_in_im2col_mode():
    image, out = torch.rand(1, 4, 8, 32), torch.empty(16, 32)
    layout = gl.NVMMASharedLayout(swizzle_byte_width=128, element_bitwidth=32)
    pixels = hopper.TensorDescriptorIm2Col.from_tensor(
        image,
        [16, 32],
        layout,
        element_strides=[1, 1, 2, 1],
        pixel_box_lower_corner=[-1, 0],
        pixel_box_upper_corner=[0, 0],
    )
    with lanewise.triton("h100", advice=False):
        gather_pixels[(1,)](pixels, hopper.TensorDescriptor.from_tensor(out, [16, 32], layout))
    assert not out[:4].any() and out[4:].equal(image[0, :3, ::2].reshape(12, 32))


@triton.autotune([triton.Config({"BLOCK": b}) for b in (32, 2048)], key=[], cache_results=True)
@triton.jit
def increment(x, BLOCK: tl.constexpr):
    place = x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(place, tl.load(place) + 1)


def test_autotuning_and_benchmarks_take_the_models_time():
    def run():
        increment[lambda meta: (len(x) // meta["BLOCK"],)](x)

    with lanewise.triton("a100", advice=False) as gpu:
        x = torch.zeros(1 << 20, device="cuda")
        run()
        milliseconds = triton.testing.do_bench(run)
        assert math.isnan(triton.testing.do_bench(lambda: x + 1))
    assert increment.best_config.kwargs == {"BLOCK": 2048} and x.min() == x.max() == 1
    assert not increment.cache  # a real GPU makes its own choice
    (launch,) = gpu.report.launches
    assert launch.json["total"]["launches"] == 2
    assert milliseconds * 1e6 == pytest.approx(launch.duration_ns, rel=0.05)


def test_a_fault_names_its_line_and_leaves_the_process_usable():
    with pytest.raises(lanewise.Error, match=rf"(?s)`x`, which has 40 bytes.*\.py:{LOAD_LINE}"):  # noqa: SIM117
        with lanewise.triton():
            scale[(1,)](torch.empty(11), torch.ones(10), 11, 1, 1, 2.0, 512)
    with pytest.raises(lanewise.Error, match="no-such-card"), lanewise.triton("no-such-card"):
        pass
    with lanewise.triton():
        assert scaled(torch.ones(2), 2.0).tolist() == [2, 2]


@triton.jit
def update(x, out, SHIFT: tl.constexpr, SUMS: tl.constexpr):
    i = tl.arange(0, 64)
    values = tl.load(x + i + SHIFT)
    tl.store(x + i, values + 1)
    if SUMS:
        tl.store(out + tl.arange(0, 512), tl.sum(values * values))


@pytest.mark.parametrize(("shift", "sums", "races"), [(0, 0, False), (1, 0, True), (0, 1, True)])
def test_replicas_of_a_small_tile_race_only_if_they_are_used(shift, sums, races):
    x = torch.arange(65.0)
    with lanewise.triton(advice=False) as gpu:
        update[(1,)](x, torch.empty(512), shift, sums, num_warps=8)
    assert bool(gpu.report.errors) == races and x[0] == 1 + shift


@triton.jit
def square_sums(out, x, n):
    i = tl.arange(0, 128)
    values = tl.load(x + tl.program_id(0) * n + i, i < n, 0.0).to(tl.float32) / 3
    tl.store(out + tl.program_id(0), tl.sum(values * values))


def test_a_sum_over_misaligned_rows_of_a_wrapped_tensor():
    with lanewise.triton() as gpu:
        x, out = torch.randn(512, 15, device="cuda").half(), torch.empty(512, device="cuda")
        wrapper = SimpleNamespace(dtype=x.dtype, data_ptr=x.data_ptr, untyped_storage=None)
        square_sums[(512,)](out, wrapper, 15)
        torch.testing.assert_close(out, (x.float() / 3).square().sum(1))
    assert not gpu.report.errors and "partway through a sector" in gpu.report.text


def test_the_fixture_fails_on_a_race(lanewise_gpu):
    with pytest.raises(pytest.fail.Exception, match="data-race"), lanewise_gpu.triton():
        scale[(4,)](torch.empty(1), torch.arange(2048.0), 2048, 0, 1, 2.0, 512)
