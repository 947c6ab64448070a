# SPDX-License-Identifier: LGPL-2.1-or-later
"""From the caller's array to an image that the library takes, and from the result back."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from visionops import _kernels
from visionops._kinds import KNOWN_KINDS, Kind, kind_of
from visionops._runtime import Context, context_on
from visionops._views import HOST, View

SAMPLE_DTYPES = frozenset(["uint8", "uint16", "float32"])
OTHER_INTEGERS = frozenset(["int8", "int16", "int32", "int64", "uint32", "uint64"])

# The library has three sample types. Every other dtype is worked on as one of them.
WORKING_DTYPES = {
    **{dtype: dtype for dtype in SAMPLE_DTYPES},
    **dict.fromkeys([*OTHER_INTEGERS, "float16", "bfloat16"], "float32"),
    "bool": "uint8",
}

LARGEST_EXACT_FLOAT = 1 << 24


class Image:
    """An array that the library can address as it is. It is a copy only if it has to be."""

    __slots__ = ("array", "given_dtype", "handle", "kind", "view")

    def __init__(
        self,
        given: Any,
        layout: str,
        name: str = "x",
        dtypes: frozenset[str] = SAMPLE_DTYPES,
        check_range: bool = True,
    ) -> None:
        """An array whose dtype is not among `dtypes` is converted."""
        kind: Kind = KNOWN_KINDS.get(type(given)) or kind_of(given, name)
        array, address, view = kind.read(given, name, layout)
        self.given_dtype: str = view.dtype
        if view.needs_copy or view.dtype not in dtypes:
            dtype = view.dtype if view.dtype in dtypes else _working_dtype(view.dtype, name)
            array = kind.copy(array, dtype)
            if check_range and dtype != view.dtype and view.dtype in OTHER_INTEGERS and view.items:
                _check_exact(array, name)
            array, address, view = kind.read(array, name, layout)
        self.kind = kind
        self.array = array
        self.view: View = view
        self.handle = address, view.description

    def context(self) -> Context:
        """The context in which to work on this image. On a GPU it is on the caller's stream."""
        context = context_on(self.view.device)
        if self.view.device != HOST:
            self.join_stream(context)
        return context

    def join_stream(self, context: Context) -> None:
        _kernels.context_set_stream(context.handle, self.kind.stream_of(self.array))


def _working_dtype(dtype: str, name: str) -> str:
    if dtype not in WORKING_DTYPES:
        raise TypeError(
            f"{name} has the dtype {dtype}. visionops computes in float32 at most, "
            "so convert it to float32 or to an integer type first"
        )
    return WORKING_DTYPES[dtype]


def _check_exact(floats: Any, name: str) -> None:
    if floats.max() >= LARGEST_EXACT_FLOAT or floats.min() <= -LARGEST_EXACT_FLOAT:
        raise ValueError(
            f"{name} holds an integer of {LARGEST_EXACT_FLOAT} or more in size. "
            "Its dtype is worked on as float32, which could not hold that exactly"
        )


def check_same_device(first: Image, second: Image, names: str) -> None:
    if first.view.device != second.view.device:
        raise ValueError(f"{names} must be on the same device")


def _converted(kind: Kind, result: Any, dtype: str) -> Any:
    """Integers are rounded and saturate, as the library's own do."""
    if dtype in OTHER_INTEGERS:
        limits = np.iinfo(dtype)
        # Rounding the limit itself to float32 could take it out of the range.
        top = min(limits.max, float(np.nextafter(np.float32(limits.max + 1), np.float32(0))))
        result = kind.library.clip(kind.library.round(result), float(limits.min), float(top))
    return kind.copy(result, dtype)


def read_out(
    kind: Kind, out: Any, layout: str, shape: tuple[int, ...], dtype: str, device: int
) -> tuple[Any, int, View]:
    """Checks the caller's output, and gives what `Kind.read` does."""
    if KNOWN_KINDS.get(type(out)) is not kind and kind_of(out, "out") is not kind:
        raise TypeError("out must be the same kind of array as the input")
    found = array, _, view = kind.read(out, "out", layout)
    if view.shape != shape or view.dtype != dtype or view.device != device:
        raise ValueError(
            f"out is {view.dtype} of the shape {view.shape}, but must be {dtype} "
            f"of the shape {shape}, on the input's device"
        )
    kind.before_writing(array)
    return found


def produce(
    source: Image,
    target: View,
    dtype: str,
    out: Any,
    run: Callable[..., None],
    plan: object,
    inputs: object,
    arguments: tuple[object, ...] = (),
    all_read: Sequence[Image] = (),
) -> Any:
    """Calls `run(plan, inputs, output, *arguments)`, and gives the output as the caller's array.

    `target` is the dense view that the plan writes, and `dtype` is the one that the caller gets.
    `all_read` lists the images that `run` reads, if there are more than the source. An `out` that
    overlaps one of them is written only afterwards.
    """
    kind = source.kind
    if out is not None:
        array, address, view = read_out(
            kind, out, target.layout, target.shape, dtype, target.device
        )
        fits = dtype == target.dtype and view.is_interleaved == target.is_interleaved
        end = address + view.extent
        for image in all_read or (source,):
            if address - image.view.extent < image.handle[0] < end:
                fits = False
        if fits and view.description:
            if target.items:
                run(plan, inputs, (address, view.description), *arguments)
            if target.device != HOST:
                kind.after_queueing(out)
            return out
    result, address = kind.allocate(source.array, target.memory_shape, target.dtype)
    if target.items:
        run(plan, inputs, (address, target.description), *arguments)
    if target.device != HOST:
        kind.after_queueing(result)
    if dtype != target.dtype:
        result = _converted(kind, result, dtype)
    if target.axis_order:
        result = kind.permute(result, target.axis_order)
    if out is None:
        return kind.present(result)
    array[...] = result
    return out
