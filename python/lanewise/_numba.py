"""Adapts numba-cuda, whose kernels run through the stand-in for CUDA's driver."""

import functools
from types import ModuleType
from typing import Any

FLAG_MUST_MATCH = 1  # what LLVM does if two modules disagree on a flag: it gives an error

# The address of the grid's workspace, which the driver passes in two registers.
THIS_GRID = """{
    .reg .b32 high, low;
    mov.b32 high, %envreg1; mov.b32 low, %envreg2;
    mov.b64 $0, {low, high};
}"""

# The barrier is the workspace's second word. One thread of each block adds to it, and the first
# block adds enough for the total to flip the top bit. Cooperative groups' header does the same.
SYNC_GRID = """{
    .reg .pred p;
    .reg .b32 a, b, c, step;
    barrier.sync 0;
    mov.b32 a, %tid.x; mov.b32 b, %tid.y; mov.b32 c, %tid.z;
    lop3.b32 a, a, b, c, 0xfe;
    setp.ne.u32 p, a, 0;
    @p bra done;

    mov.b32 a, %nctaid.x; mov.b32 b, %nctaid.y; mov.b32 c, %nctaid.z;
    mul.lo.u32 a, a, b; mul.lo.u32 a, a, c;
    sub.u32 step, 0x80000001, a;
    mov.b32 a, %ctaid.x; mov.b32 b, %ctaid.y; mov.b32 c, %ctaid.z;
    lop3.b32 a, a, b, c, 0xfe;
    setp.eq.u32 p, a, 0;
    selp.b32 step, step, 1, p;
    atom.add.release.gpu.u32 a, [$1 + 4], step;
wait:
    ld.acquire.gpu.u32 b, [$1 + 4];
    xor.b32 b, a, b;
    setp.ge.s32 p, b, 0;
    @p bra wait;
done:
    barrier.sync 0;
    mov.b32 $0, 0;
}"""


def _add_lines(dispatcher: ModuleType) -> None:
    """Kernels have lines only if they ask for them, which does not change their code."""
    compile_kernel = dispatcher.CUDADispatcher.compile

    @functools.wraps(compile_kernel)
    def with_lines(kernel: Any, signature: Any) -> Any:
        if not kernel.targetoptions.get("debug"):
            kernel.targetoptions["lineinfo"] = True
        return compile_kernel(kernel, signature)

    dispatcher.CUDADispatcher.compile = with_lines


def _link_lines_with_cuda() -> None:
    """A kernel with lines does not link with CUDA source, such as that behind `bfloat16`, since
    Numba and NVRTC give one flag of their modules different behaviours. This takes NVRTC's."""
    from numba.cuda.debuginfo import DIBuilder

    set_flags = DIBuilder._set_module_flags

    def set_flags_as_nvrtc(builder: Any) -> None:
        set_flags(builder)
        name, module = "Debug Info Version", builder.module
        flags = module.get_named_metadata("llvm.module.flags")
        flags.operands = [flag for flag in flags.operands if flag.operands[1].string != name]
        behaviour, version = map(builder._const_int, (FLAG_MUST_MATCH, builder.DEBUG_INFO_VERSION))
        flags.add(module.add_metadata([behaviour, name, version]))

    DIBuilder._set_module_flags = set_flags_as_nvrtc


def _inline_grid_sync() -> None:
    """`cuda.cg` calls NVIDIA's device runtime, whose code lanewise may not read. This gives it PTX
    instead, on one line so that it all belongs to the script's line."""
    from llvmlite import ir
    from numba.cuda import codegen, nvvmutils

    def inline(ptx: str, constraints: str, result: Any, *parameters: Any) -> Any:
        kind = ir.FunctionType(result, parameters)
        return lambda _: ir.InlineAsm(kind, " ".join(ptx.split()), constraints, side_effect=True)

    i32, i64 = ir.IntType(32), ir.IntType(64)
    nvvmutils.declare_cudaCGGetIntrinsicHandle = inline(THIS_GRID, "=l,r", i64, i32)
    nvvmutils.declare_cudaCGSynchronize = inline(SYNC_GRID, "=r,l,r,~{memory}", i32, i64, i32)
    codegen.CUDACodeLibrary.needs_cudadevrt = property(lambda _: False, lambda *_: None)


def adapt(dispatcher: ModuleType) -> None:
    _add_lines(dispatcher)
    _link_lines_with_cuda()
    _inline_grid_sync()
    # The kernels that `cache=True` keeps are a real GPU's, and have none of these changes.
    dispatcher.CUDADispatcher.enable_caching = lambda _: None
