# SPDX-License-Identifier: LGPL-2.1-or-later
"""Correlation and convolution."""

from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from visionops import _kernels
from visionops._arguments import Alpha, Array, Layout, finite_numbers, number_of
from visionops._images import Image, produce, read_out
from visionops._kinds import host_array, kind_of
from visionops._views import PLANES, View

Mode = Literal["same", "valid", "full"]
Border = Literal["zero", "replicate", "reflect", "reflect101", "wrap"]
Method = Literal["auto", "fft", "direct", "separable"]

LARGEST_HASHED_KERNEL = 1024  # in bytes


class _Weights(bytes):
    """A large kernel's numbers as a key. Comparing all of them is far quicker than hashing them."""

    __slots__ = ()

    def __hash__(self) -> int:
        return len(self)


def _plan(
    context: "_kernels.Context",
    view: View,
    weights: bytes,
    weight_type: np.dtype[Any],
    size: tuple[int, int],
    options: tuple[bool, Mode, Border, Method, float, float, Alpha],
) -> tuple["_kernels.Plan", View]:
    flip, mode, border, method, gain, bias, alpha = options
    kernel = np.frombuffer(weights, weight_type).astype(np.float64).tobytes(), size
    mode_number = number_of(mode, Mode, "mode")
    target = view.dense(*_kernels.conv_output_size(view.description, *kernel, mode_number))
    choices = mode_number, number_of(border, Border, "border"), number_of(method, Method, "method")
    numbers = *finite_numbers(gain, 1, "gain"), *finite_numbers(bias, 1, "bias")
    fields = flip, *choices, *numbers, number_of(alpha, Alpha, "alpha")
    images = view.description, target.description
    return _kernels.conv_create(context, *images, *kernel, *fields), target


def _filtered(x: Any, kernel: Any, layout: str, out: Any, options: tuple[Any, ...]) -> Any:
    weights = host_array(kernel, "kernel")
    if weights.ndim != 2:
        return _filtered_by_channel(x, weights, layout, out, options)
    source = Image(x, layout)
    key = weights.tobytes()
    if len(key) > LARGEST_HASHED_KERNEL:
        key = _Weights(key)
    cached = source.context().cached
    plan, target = cached(_plan, source.view, key, weights.dtype, weights.shape, options)
    return produce(source, target, source.given_dtype, out, _kernels.conv_run, plan, source.handle)


def _filtered_by_channel(
    x: Any, weights: NDArray[Any], layout: str, out: Any, options: tuple[Any, ...]
) -> Any:
    if weights.ndim != 3:
        raise ValueError(
            "kernel must have the shape (height, width) or (channels, height, width), "
            f"not {weights.shape}"
        )
    kind = kind_of(x, "x")
    array, _, view = kind.read(x, "x", layout)
    if view.layout == PLANES or view.channels != len(weights):
        raise ValueError(f"kernel has {len(weights)} channels, but x has the shape {view.shape}")
    planes = [
        array[..., channel, :, :] if layout == "chw" else array[..., channel]
        for channel in range(len(weights))
    ]
    results = [
        _filtered(plane, kernel, PLANES, None, options)
        for plane, kernel in zip(planes, weights, strict=True)
    ]
    result = kind.library.stack(results, axis=-3 if layout == "chw" else -1)
    if out is None:
        return kind.present(result)
    array, _, _ = read_out(kind, out, layout, tuple(result.shape), view.dtype, view.device)
    array[...] = result
    return out


def correlate(
    x: Array,
    kernel: Any,
    *,
    mode: Mode = "same",
    border: Border = "zero",
    method: Method = "auto",
    gain: float = 1,
    bias: float = 0,
    alpha: Alpha = None,
    layout: Layout = "chw",
    out: Any = None,
) -> Array:
    """Filters each channel with a kernel, as `conv2d`, OpenCV's `filter2D` and `fftconv` do.

    The result has the dtype of `x`, so integers are rounded and saturate. A kernel with an even
    side is anchored as in `filter2D`, which is one pixel off `conv2d` with `padding="same"`.

    Args:
        x: The picture.
        kernel: The weights, of the shape (height, width). With the shape (channels, height, width)
            each channel has its own, as in a depthwise `conv2d`.
        mode: `"same"` keeps the size. `"valid"` keeps only the outputs whose whole window is inside
            the picture, and `"full"` has all whose window touches it.
        border: What lies outside the input: `"zero"`, `"replicate"`, `"reflect"`, `"reflect101"` or
            `"wrap"`. OpenCV's default is `"reflect101"`, which torch calls reflect.
        method: `"fft"`, `"direct"` or `"separable"`. The default chooses the fastest.
        gain: A factor for the weighted sum.
        bias: A number that is added last.
        alpha: `"first"` or `"last"` if one of four interleaved channels is alpha, which is copied.
        layout: `"hwc"` if the channels are the last axis.
        out: An array to write the result into, in place of a new one.
    """
    options = False, mode, border, method, gain, bias, alpha
    return cast(Array, _filtered(x, kernel, layout, out, options))


def convolve(
    x: Array,
    kernel: Any,
    *,
    mode: Mode = "same",
    border: Border = "zero",
    method: Method = "auto",
    gain: float = 1,
    bias: float = 0,
    alpha: Alpha = None,
    layout: Layout = "chw",
    out: Any = None,
) -> Array:
    """Is `correlate` with the kernel turned by half a turn, as in SciPy's `fftconvolve`."""
    options = True, mode, border, method, gain, bias, alpha
    return cast(Array, _filtered(x, kernel, layout, out, options))
