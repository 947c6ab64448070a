# SPDX-License-Identifier: LGPL-2.1-or-later
"""From a model's input back to the picture that it was made from."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, cast, overload

import numpy as np
from numpy.typing import NDArray

from visionops import _kernels
from visionops._argmax import read_logits
from visionops._arguments import Array, Layout, finite_numbers, frozen, whole_number
from visionops._boxes import BoxFormat, Floats, envelopes, moved_boxes
from visionops._images import produce
from visionops._views import PLANES, View, dense_view

Rect = tuple[int, int, int, int]

VOID_OF_BYTES, VOID_OF_WORDS = 255, 65535


class Placement(NamedTuple):
    """Where a picture lies in a model's input. `model_input` returns it."""

    source_size: tuple[int, int]
    """The picture's height and width."""
    input_size: tuple[int, int]
    """The height and width of the model's input."""
    source_rect: Rect
    """The x, y, width and height of the part of the picture that was resized."""
    input_rect: Rect
    """The x, y, width and height of the part of the input that shows it. The rest is the fill."""

    def unbatch(self) -> list["Placement"]:
        """Splits what a DataLoader has collated into a placement for each picture."""
        fields = [np.array([frozen(n) for n in field]).reshape(len(field), -1).T for field in self]
        rows = zip(*(map(tuple, field.tolist()) for field in fields), strict=True)
        return [Placement._make(row) for row in rows]


def _one(placement: Placement) -> Placement:
    if not isinstance(placement, Placement):
        raise TypeError(f"placement must be what model_input returned, not {placement!r}")
    if type(placement.source_size) is tuple:  # A DataLoader makes lists of tensors.
        return placement
    each = placement.unbatch()
    if len(each) != 1:
        raise ValueError(
            f"placement is a batch of {len(each)}. "
            "Take each picture back with its own item of placement.unbatch()"
        )
    return each[0]


def _matrix(origin: tuple[float, ...], target: tuple[float, ...]) -> Floats:
    """The matrix that takes one rectangle to another."""
    scale_x, scale_y = target[2] / origin[2], target[3] / origin[3]
    shift_x, shift_y = target[0] - scale_x * origin[0], target[1] - scale_y * origin[1]
    return np.array([[scale_x, 0, shift_x], [0, scale_y, shift_y]])


def _seen(placement: Placement) -> Rect:
    """The part of the picture that the model sees. A crop may reach outside the picture."""
    (x, y, width, height), (most_y, most_x) = placement.source_rect, placement.source_size
    left, right = (min(max(edge, 0), most_x) for edge in (x, x + width))
    top, bottom = (min(max(edge, 0), most_y) for edge in (y, y + height))
    return left, top, right - left, bottom - top


def _moved(boxes: Any, box_format: BoxFormat, matrix: Floats, window: Rect) -> Any:
    x, y, width, height = window
    edges = x, y, x + width, y + height
    return moved_boxes(boxes, box_format, lambda corners: envelopes(corners, matrix, edges))


@overload
def boxes_to_source(
    boxes: Sequence[Any], placement: Placement, *, box_format: BoxFormat = ...
) -> NDArray[Any]: ...
@overload
def boxes_to_source(
    boxes: Array, placement: Placement, *, box_format: BoxFormat = ...
) -> Array: ...
def boxes_to_source(boxes: Any, placement: Placement, *, box_format: BoxFormat = "xyxy") -> Any:
    """Takes boxes from the pixels of a model's input to the picture's, and clips them to it."""
    placement = _one(placement)
    matrix = _matrix(placement.input_rect, placement.source_rect)
    return _moved(boxes, box_format, matrix, _seen(placement))


@overload
def boxes_to_input(
    boxes: Sequence[Any], placement: Placement, *, box_format: BoxFormat = ...
) -> NDArray[Any]: ...
@overload
def boxes_to_input(boxes: Array, placement: Placement, *, box_format: BoxFormat = ...) -> Array: ...
def boxes_to_input(boxes: Any, placement: Placement, *, box_format: BoxFormat = "xyxy") -> Any:
    """Takes boxes from the picture's pixels to those of a model's input, as training needs."""
    placement = _one(placement)
    matrix = _matrix(placement.source_rect, placement.input_rect)
    return _moved(boxes, box_format, matrix, placement.input_rect)


def _usable_cells(placement: Placement, counts: tuple[int, int]) -> Rect:
    """The cells of the logits that show no padding, or else all that the picture touches."""
    seen, source, shown = _seen(placement), placement.source_rect, placement.input_rect
    whole, touched = [], []
    for axis, side in enumerate(reversed(placement.input_size)):
        # These are whole numerators, so an edge that falls between two cells does so exactly.
        first, last = (
            (shown[axis] * source[axis + 2] + (edge - source[axis]) * shown[axis + 2])
            * counts[axis]
            for edge in (seen[axis], seen[axis] + seen[axis + 2])
        )
        unit = source[axis + 2] * side
        whole.append((-(-first // unit), last // unit))
        touched.append((first // unit, -(-last // unit)))
    (left, right), (top, bottom) = whole if all(a < b for a, b in whole) else touched
    return left, top, right - left, bottom - top


@functools.lru_cache(maxsize=256)
def _way_back(
    view: View, placement: Placement, threshold: float, void: int | None
) -> tuple[View, tuple[object, ...]]:
    if void is None:
        void = VOID_OF_BYTES if view.channels <= VOID_OF_BYTES else VOID_OF_WORDS
    void = whole_number(void, "ignore_index", 0, VOID_OF_WORDS)
    dtype = "uint8" if max(void, view.channels - 1) <= VOID_OF_BYTES else "uint16"
    size = placement.source_size
    target = dense_view(view.leading, 1, *size, dtype, view.device, PLANES, False)
    cells, pixels = _usable_cells(placement, (view.width, view.height)), _seen(placement)

    # The matrix goes from the usable cells to the seen pixels, each with its corner at the origin.
    (height, width), (x, y, shown_width, shown_height) = placement.input_size, placement.input_rect
    across, down = view.width / width, view.height / height
    origin = x * across - cells[0], y * down - cells[1], shown_width * across, shown_height * down
    left, top, *sides = placement.source_rect
    matrix = _matrix(origin, (left - pixels[0], top - pixels[1], *sides))
    return target, (cells, pixels, matrix, *finite_numbers(threshold, 1, "threshold"), void)


def labels_to_source(
    logits: Array,
    placement: Placement,
    *,
    threshold: float = 0,
    ignore_index: int | None = None,
    layout: Layout = "chw",
    out: Any = None,
) -> Array:
    """Turns a model's logits into class ids on the picture, as `labeldec coordinates=source` does.

    The logits are interpolated bilinearly at the centre of each of the picture's pixels, and the
    largest wins. The enlarged logits are never stored, and padding takes no part.

    Args:
        logits: Floats of the shape (..., classes, height, width), at any resolution.
        placement: What `model_input` returned.
        threshold: With one channel, the id is 1 above this value, and else 0.
        ignore_index: The id of pixels that the model did not see. The default is 255, or 65535 if
            255 is a class.
        layout: `"hwc"` if the classes are the last axis.
        out: An array to write the ids into, in place of a new one.

    Returns:
        The ids, of the shape (..., height, width). They are uint8 if they fit, and else uint16.
    """
    placement = _one(placement)
    source = read_logits(logits, layout)
    target, way = _way_back(source.view, placement, threshold, ignore_index)
    context = source.context().handle
    ids = produce(
        source, target, target.dtype, out, _kernels.argmax_warp, context, source.handle, way
    )
    return cast(Array, ids)
