"""Gives PyTorch's operations on the CPU the precision that they have on a GPU."""

from collections.abc import Callable
from typing import Any

import torch

HALVES = (torch.float16, torch.bfloat16)

# On a GPU these sum 16-bit floats as 32-bit ones. On the CPU they, or their gradients, may not.
WIDENED = {"matmul", "mm", "bmm", "addmm", "baddbmm", "linear", "layer_norm", "group_norm"}

# What `torch.autocast("cuda")` runs in its own type, and what in float32. These follow the lists in
# ATen/autocast_mode.h, with the Python functions that are made of those operations.
AUTOCAST_TO_HALF = {
    *("addbmm", "addmm", "addmv", "addr", "baddbmm", "bmm", "einsum", "linalg_multi_dot", "linear"),
    *("conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"),
    *("linalg_vecdot", "matmul", "mm", "mv", "prelu", "scaled_dot_product_attention"),
}
AUTOCAST_TO_FLOAT = {
    *("acos", "asin", "cosh", "erfinv", "exp", "expm1", "log", "log10", "log1p", "log2", "pow"),
    *("rdiv", "reciprocal", "rpow", "rsqrt", "sinh", "softplus", "tan"),
    *("cumprod", "cumsum", "log_softmax", "logsumexp", "prod", "softmax", "softmin", "sum"),
    *("group_norm", "layer_norm", "norm", "normalize", "renorm", "rms_norm"),
    *("cdist", "cosine_similarity", "dist", "linalg_matrix_norm", "linalg_vector_norm", "pdist"),
    *("binary_cross_entropy_with_logits", "cross_entropy", "interpolate", "kl_div"),
}


def _convert(args: Any, kwargs: dict[str, Any], dtype: Any) -> tuple[Any, Any]:
    def convert(value: Any) -> Any:
        if type(value) in (tuple, list):
            return type(value)(map(convert, value))
        is_float = isinstance(value, torch.Tensor) and value.dtype in (*HALVES, torch.float32)
        return value.to(dtype) if is_float else value

    return convert(args), {key: convert(value) for key, value in kwargs.items()}


def _autocast_type(name: str) -> Any:
    if name in AUTOCAST_TO_HALF:
        return torch.get_autocast_dtype("cuda")
    return torch.float32 if name in AUTOCAST_TO_FLOAT or name.endswith("_loss") else None


def call(func: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """Calls one of PyTorch's functions on tensors that the script has put on the GPU."""
    name = getattr(func, "__name__", "")
    name = name.strip("_") if name.startswith("__") else name
    chooses_type = any(kwargs.get(key) is not None for key in ("out", "dtype"))
    if torch.is_autocast_enabled("cuda") and not chooses_type and (dtype := _autocast_type(name)):
        args, kwargs = _convert(args, kwargs, dtype)
    if name not in WIDENED:
        return func(*args, **kwargs)

    options = dict(kwargs)
    out, out_dtype = options.pop("out", None), options.pop("out_dtype", None)
    kinds = {value.dtype for value in (*args, *options.values()) if isinstance(value, torch.Tensor)}
    if not out_dtype and not (len(kinds) == 1 and kinds <= set(HALVES)):
        return func(*args, **kwargs)
    args, options = _convert(args, options, torch.float32)
    result = func(*args, **options).to(out_dtype or kinds.pop())
    return result if out is None else out.resize_(result.shape).copy_(result)
