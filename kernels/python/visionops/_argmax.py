# SPDX-License-Identifier: LGPL-2.1-or-later
"""From a model's logits to class ids."""

from collections.abc import Sequence
from typing import Any, cast

from visionops import _kernels
from visionops._arguments import Array, Layout, finite_numbers, frozen, height_and_width
from visionops._images import Image, produce
from visionops._views import PLANES, View, dense_view

LOGIT_DTYPES = frozenset(["float16", "float32"])
MOST_BYTE_CLASSES = 256


def read_logits(logits: Any, layout: Layout) -> Image:
    source = Image(logits, layout, "logits", LOGIT_DTYPES)
    if "float" not in source.given_dtype:
        raise TypeError(f"logits must be floats, not {source.given_dtype}")
    return source


def _plan(
    context: "_kernels.Context", view: View, size: Any, threshold: float
) -> tuple["_kernels.Plan", View]:
    size = (view.height, view.width) if size is None else height_and_width(size)
    dtype = "uint8" if view.channels <= MOST_BYTE_CLASSES else "uint16"
    target = dense_view(view.leading, 1, size[0], size[1], dtype, view.device, PLANES, False)
    (threshold,) = finite_numbers(threshold, 1, "threshold")
    return _kernels.argmax_create(context, view.description, target.description, threshold), target


def argmax(
    logits: Array,
    size: Sequence[int] | None = None,
    *,
    threshold: float = 0,
    layout: Layout = "chw",
    out: Any = None,
) -> Array:
    """Gives the class with the largest logit at each pixel, as the element `labeldec` does.

    Args:
        logits: Floats of the shape (..., classes, height, width).
        size: The output's height and width. The logits are first resized as by torch's bilinear
            `interpolate`, but they are never stored at that size.
        threshold: With one channel, the id is 1 above this value, and else 0.
        layout: `"hwc"` if the classes are the last axis.
        out: An array to write the ids into, in place of a new one.

    Returns:
        The ids, of the shape (..., height, width). They are uint8 if they fit, and else uint16.
    """
    source = read_logits(logits, layout)
    plan, target = source.context().cached(_plan, source.view, frozen(size), threshold)
    ids = produce(source, target, target.dtype, out, _kernels.argmax_run, plan, source.handle)
    return cast(Array, ids)
