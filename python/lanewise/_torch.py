"""Redirects PyTorch's `device="cuda"` to the CPU.

A tensor that a script puts on the GPU is a CPU tensor whose storage is marked. It says that it is
on cuda:0, and so do the results of operations on it, so a script takes the paths that it would on
a GPU. PyTorch's own operations run on the CPU, and are not profiled.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.autograd.function import BackwardCFunction
from torch.overrides import TorchFunctionMode
from torch.utils import _device as torch_device

from lanewise import _torch_cuda, _torch_precision
from lanewise._device import Device
from lanewise._mirrors import Mirrors
from lanewise._patches import replace

MARK = "_on_lanewise"
Tensor = torch.Tensor

# What a tensor on the device answers.
ANSWERS = {
    Tensor.device.__get__: _torch_cuda.CUDA,
    Tensor.is_cuda.__get__: True,
    Tensor.is_cpu.__get__: False,
    Tensor.get_device: 0,
    Tensor.record_stream: None,
}


def _tensors_in(value: object) -> Iterator[Any]:
    if isinstance(value, Tensor):
        if value.layout == torch.strided:
            yield value
    elif isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _tensors_in(item)


def _is_marked(value: object) -> bool:
    return any(hasattr(tensor.untyped_storage(), MARK) for tensor in _tensors_in(value))


def _mark(value: object, but: object = ()) -> None:
    """Marks the tensors in `value`, except for views of those in `but`."""
    kept = [tensor.untyped_storage() for tensor in _tensors_in(but)]
    for tensor in _tensors_in(value):
        storage = tensor.untyped_storage()
        if not any(storage is other for other in kept):
            setattr(storage, MARK, True)


def _names_cuda(device: Any) -> bool:
    return isinstance(device, int) or torch.device(device).type == "cuda"


def _move(tensor: Any, to_device: bool, *rest: Any, **options: Any) -> Any:
    """As on a GPU, a tensor that changes sides is a copy."""
    if to_device != _is_marked(tensor):
        options["copy"] = True
    moved = tensor.to("cpu", *rest, **options)
    if to_device:
        _mark(moved)
    return moved


def _to(tensor: Any, *rest: Any, **options: Any) -> Any:
    if rest and isinstance(rest[0], Tensor):
        return _move(tensor, _is_marked(rest[0]), rest[0].dtype, *rest[1:], **options)
    if rest and isinstance(rest[0], str | int | torch.device | None):
        device, rest = rest[0], rest[1:]
    else:
        device = options.pop("device", None)
    if device is None:
        return _move(tensor, _is_marked(tensor), *rest, **options)
    if _names_cuda(device) or torch.device(device).type == "cpu":
        return _move(tensor, _names_cuda(device), *rest, **options)
    return tensor.to(device, *rest, **options)


class Redirection(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, device: Device, mirrors: Mirrors) -> None:
        super().__init__()
        self.is_default = False  # torch.set_default_device has named the device
        self._call_is_on_device = False
        self._device, self._mirrors, self._has_noted = device, mirrors, False
        self._special: dict[Any, Callable[..., Any]] = {
            Tensor.to: _to,
            Tensor.cuda: lambda tensor, *_, **__: _move(tensor, True),
            Tensor.cpu: lambda tensor, *_, **__: _move(tensor, False),
            Tensor.type_as: _to,
            Tensor.pin_memory: lambda tensor, *_: tensor.clone(),
            Tensor.data_ptr: self._data_ptr,
            Tensor.__cuda_array_interface__.__get__: self._array_interface,
            torch._C._nn._parse_to: torch._C._nn._parse_to,
        }

    def __torch_function__(self, func: Any, kinds: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if func in ANSWERS and _is_marked(args[0]):
            return ANSWERS[func]
        if func in self._special:
            return self._special[func](*args, **kwargs)
        if func in (Tensor.resize_, Tensor.resize_as_):
            self._mirrors.withdraw(args[0])
        inputs = (args, kwargs)
        kwargs.pop("pin_memory", None)
        if kwargs.get("device") is None and self._is_made_on_device(func):
            kwargs["device"] = "cuda"
        if kwargs.get("device") is None:
            on_device = _is_marked(inputs)
        elif on_device := _names_cuda(kwargs["device"]):
            kwargs["device"] = "cpu"
        self._call_is_on_device = on_device
        result = _torch_precision.call(func, args, kwargs) if on_device else func(*args, **kwargs)
        if func in (torch.as_tensor, torch.asarray) and on_device != _is_marked(args):
            result = result.clone()
        if on_device:
            _mark(result, but=inputs)
            self._note()
        return result

    def _is_made_on_device(self, func: Any) -> bool:
        if func not in torch_device._device_constructors():
            return False
        chosen = torch_device.CURRENT_DEVICE  # by `with torch.device(...)`
        return self.is_default if chosen is None else _names_cuda(chosen)

    def _data_ptr(self, tensor: Any) -> Any:
        return self._mirrors.expose(tensor) if _is_marked(tensor) else tensor.data_ptr()

    def _array_interface(self, tensor: Any) -> Any:
        """What Numba and other packages ask of a tensor, to pass it to their kernels."""
        if not _is_marked(tensor):
            return tensor.__cuda_array_interface__
        size = tensor.element_size()
        return {
            "data": (self._mirrors.expose(tensor), False),
            "shape": tuple(tensor.shape),
            "strides": None if tensor.is_contiguous() else tuple(s * size for s in tensor.stride()),
            "typestr": "<V2"
            if tensor.dtype == torch.bfloat16
            else tensor.new_empty(0).numpy().dtype.str,
            "version": 2,
        }

    def _note(self) -> None:
        if not self._has_noted:
            self._has_noted = True
            self._device.note("PyTorch's own operations ran on the CPU, and are not in the profile")

    def wrap_backward(self, apply: Callable[..., Any]) -> Callable[..., Any]:
        """PyTorch suspends a mode while it handles a call, such as `backward`. This brings the mode
        back for the script's own backward functions."""

        def redirected(context: Any, *gradients: Any) -> Any:
            on_device = self._call_is_on_device
            if on_device:
                _mark(gradients)
            with self:
                result = apply(context, *gradients)
            self._call_is_on_device = on_device
            return result

        return redirected


def redirect(device: Device, mirrors: Mirrors, undo: contextlib.ExitStack) -> None:
    mode = undo.enter_context(Redirection(device, mirrors))
    set_default, load = torch.set_default_device, torch.load

    def set_default_device(chosen: object) -> None:
        mode.is_default = chosen is not None and _names_cuda(chosen)
        set_default(None if mode.is_default else chosen)

    def load_on_cpu(file: object, map_location: object = None, *rest: Any, **options: Any) -> Any:
        if not isinstance(map_location, str | torch.device) or not _names_cuda(map_location):
            return load(file, map_location, *rest, **options)
        loaded = load(file, "cpu", *rest, **options)
        _mark(loaded)
        return loaded

    def compile_nothing(model: object = None, **_: object) -> object:
        if model is None:
            return compile_nothing
        device.note("`torch.compile` was ignored, so the profile has none of its kernels")
        return model

    replace(undo, torch, "set_default_device", set_default_device)
    replace(undo, torch, "load", load_on_cpu)
    replace(undo, torch, "compile", compile_nothing)
    replace(undo, BackwardCFunction, "apply", mode.wrap_backward(BackwardCFunction.apply))
    _torch_cuda.describe(device, undo)
