"""Turns the arguments of a Triton launch into the bytes of the kernel's parameters."""

import ctypes
import struct
from collections.abc import Iterable, Sequence
from ctypes import c_int32, c_uint64, c_void_p
from typing import Any

from lanewise._device import Device
from lanewise._mirrors import Mirrors
from lanewise._results import Error

INTEGER_BYTES = {"1": 1, "8": 1, "16": 2, "32": 4, "64": 8}
FLOAT_FORMATS = {"fp16": "<e", "fp32": "<f", "f32": "<f", "fp64": "<d"}

TENSOR_MAP_BYTES, TENSOR_MAP_ALIGNMENT = 128, 64
# Triton numbers a tensor map's element types as the hardware does, and CUtensorMapDataType differs.
DRIVER_TYPES = {8: 10, 9: 8, 10: 9}
TF32, PROMOTE_128_BYTES = 11, 2


def _scalar_bytes(kind: str, value: Any) -> bytes:
    if kind[0] in "iu" and (size := INTEGER_BYTES.get(kind[1:])):
        return (int(value) % (1 << 8 * size)).to_bytes(size, "little")
    if kind == "bf16":
        return struct.pack("<f", ctypes.c_float(value).value)[2:]
    if kind not in FLOAT_FORMATS:
        raise Error(f"lanewise cannot pass an argument of Triton's type `{kind}`")
    try:
        return struct.pack(FLOAT_FORMATS[kind], value)
    except OverflowError:
        return struct.pack(FLOAT_FORMATS[kind], value * float("inf"))


def _box(descriptor: Any, layout: dict[str, Any]) -> tuple[str, list[Any]]:
    """The function that encodes a tensor map, and its arguments that describe the box."""

    def fastest_first(values: Sequence[int]) -> Any:
        return (c_int32 * len(values))(*values[::-1])

    steps = fastest_first(
        getattr(descriptor, "element_strides", None) or [1] * len(descriptor.shape)
    )
    if not layout.get("is_im2col"):
        return "cuTensorMapEncodeTiled", [fastest_first(layout["block_size"]), steps]
    pixels, channels = layout["block_size"]
    corners = descriptor.pixel_box_lower_corner, descriptor.pixel_box_upper_corner
    return "cuTensorMapEncodeIm2col", [*map(fastest_first, corners), channels, pixels, steps]


class Parameters:
    """The parameters of one launch, and the tensors that they lead to."""

    def __init__(self, device: Device, mirrors: Mirrors, tensor_maps: Iterable[Any] | None) -> None:
        self._device, self._mirrors = device, mirrors
        self._tensor_maps = iter(tensor_maps or ())  # the compiler's layout of each descriptor
        self.values: list[Any] = []
        self._tensors: list[Any] = []
        self._has_addresses = False

    def add(self, kind: str | tuple[Any, ...], value: Any) -> None:
        if isinstance(kind, tuple):
            for member, item in zip(kind, value, strict=True):
                self.add(member, item)
        elif kind.startswith("*"):
            self.values.append(c_void_p(self._address(value)))
        elif kind.startswith("tensordesc"):
            self._add_descriptor(value)
        elif kind != "constexpr":
            self._add_bytes(_scalar_bytes(kind, value))

    def _add_bytes(self, data: bytes) -> None:
        self.values.append(ctypes.create_string_buffer(data, len(data)))

    def _add_each(self, kind: str, values: Sequence[Any]) -> None:
        self.add((kind,) * len(values), values)

    def _address(self, value: Any) -> int:
        tensor = getattr(value, "base", value)  # triton.reinterpret wraps a tensor
        if hasattr(tensor, "storage_offset"):
            self._tensors.append(tensor)
            return self._mirrors.address(tensor)
        # Triton takes anything that has `data_ptr`, such as a library's own wrapper of a tensor.
        self._has_addresses |= value is not None
        return int(value.data_ptr() if hasattr(value, "data_ptr") else value or 0)

    def _add_descriptor(self, descriptor: Any) -> None:
        layout = next(self._tensor_maps, None)
        if layout:
            self._add_bytes(self._encode_tensor_map(descriptor, layout))
        else:
            self.add("*", descriptor.base)
            self._add_each("i64", [*descriptor.shape, *descriptor.strides])
            self.add("i1", descriptor.padding == "nan")
            if hasattr(descriptor, "round_f32_to_tf32"):
                self.add("i1", descriptor.round_f32_to_tf32)
        self._add_each("i32", descriptor.shape)
        self._add_each("i64", descriptor.strides)

    def _encode_tensor_map(self, descriptor: Any, layout: dict[str, Any]) -> bytes:
        # CUDA lists the axes from the fastest, and leaves out that one's stride.
        sizes, rank = list(descriptor.shape)[::-1], len(descriptor.shape)
        sizes[0] *= 2 if layout["fp4_padded"] else 1
        strides = [stride * layout["elem_size"] for stride in descriptor.strides[-2::-1]]
        kind = DRIVER_TYPES.get(layout["elem_type"], layout["elem_type"])
        room = ctypes.create_string_buffer(TENSOR_MAP_BYTES + TENSOR_MAP_ALIGNMENT)
        start = ctypes.addressof(room) + -ctypes.addressof(room) % TENSOR_MAP_ALIGNMENT
        function, box = _box(descriptor, layout)
        self._device.call(
            function,
            c_void_p(start),
            TF32 if getattr(descriptor, "round_f32_to_tf32", False) else kind,
            rank,
            c_void_p(self._address(descriptor.base)),
            (c_uint64 * rank)(*sizes),
            (c_uint64 * rank)(*strides),
            *box,
            0,  # not interleaved
            layout["swizzle"],
            PROMOTE_128_BYTES,
            descriptor.padding == "nan",
        )
        return ctypes.string_at(start, TENSOR_MAP_BYTES)

    def _integer_tensors(self) -> list[Any]:
        return [tensor for tensor in self._tensors if not tensor.is_floating_point()]

    def has_integers(self) -> bool:
        return bool(self._integer_tensors())

    def storages(self) -> list[Any]:
        """Those that the kernel can reach. A tensor of 64-bit integers may hold pointers to any."""
        if self._has_addresses or any(t.element_size() == 8 for t in self._integer_tensors()):
            return self._mirrors.all_storages()
        return list({id(s := t.untyped_storage()): s for t in self._tensors}.values())
