# SPDX-License-Identifier: LGPL-2.1-or-later
"""Boxes as rows of four numbers, and how they follow a picture."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from visionops._arguments import number_of
from visionops._kinds import host_array, like
from visionops._torchvision import check_box_format

# The order is that of BoxFormat in the extension.
BoxFormat = Literal["xyxy", "xywh", "cxcywh", "yxyx"]

Floats = NDArray[np.float64]
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)

# Each format's rows times this matrix are x, y, x, y.
_TO_CORNERS = {
    "xyxy": np.eye(4),
    "xywh": np.array([[1.0, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0], [0, 0, 0, 1]]),
    "cxcywh": np.array([[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]]),
    "yxyx": np.eye(4)[[1, 0, 3, 2]],
}
_FROM_CORNERS = {name: np.linalg.inv(matrix) for name, matrix in _TO_CORNERS.items()}
_X_OF_CORNER, _Y_OF_CORNER = np.array([0, 2, 0, 2]), np.array([1, 1, 3, 3])


def read_boxes(boxes: Any, box_format: BoxFormat, is_list: bool = False) -> NDArray[Any]:
    """The boxes on the host, with four numbers along the last axis. A list has only two axes."""
    if hasattr(boxes, "canvas_size"):
        check_box_format(boxes, box_format)
    values = host_array(boxes, "boxes")
    shape = values.shape
    if (len(shape) == 2 if is_list else shape) and shape[-1] == 4:
        return values
    if shape != (0,):
        raise ValueError(f"boxes must have the shape (N, 4), not {shape}")
    return values.reshape(0, 4)


def float_rows(values: NDArray[Any]) -> NDArray[Any]:
    """Boxes as the extension takes them."""
    return np.ascontiguousarray(values, _FLOAT32 if values.dtype is _FLOAT32 else _FLOAT64)


def moved_boxes(boxes: Any, box_format: BoxFormat, move: Callable[[Floats], Floats]) -> Any:
    """Applies a function on rows of x, y, x, y, and keeps the boxes' format and kind of array."""
    number_of(box_format, BoxFormat, "box_format")
    values = read_boxes(boxes, box_format)
    if not np.isfinite(values).all():
        raise ValueError("boxes holds a number that is not finite")
    corners = values.reshape(-1, 4) @ _TO_CORNERS[box_format]
    if (corners[:, 2:] < corners[:, :2]).any():
        raise ValueError("a box has a negative size. Check that box_format describes the boxes")
    moved = move(corners) @ _FROM_CORNERS[box_format]
    dtype = np.float64 if values.dtype == np.float64 else np.float32
    return like(moved.astype(dtype).reshape(values.shape), boxes)


def envelopes(corners: Floats, matrix: Floats, window: tuple[float, ...]) -> Floats:
    """The box around each box's moved corners, clipped to a window that is x, y, x, y too."""
    xs, ys = corners[:, _X_OF_CORNER], corners[:, _Y_OF_CORNER]
    points = matrix[:, :1, None] * xs + matrix[:, 1:2, None] * ys + matrix[:, 2:, None]
    if len(matrix) == 3:
        depths = points[2]
        crossing = ~((depths > 0).all(axis=1) | (depths < 0).all(axis=1))
        if crossing.any():
            raise ValueError(f"box {crossing.argmax()} crosses the horizon, so no box encloses it")
        points = points[:2] / depths
    moved: Floats = np.concatenate([points.min(axis=2), points.max(axis=2)]).T
    return moved.clip(window[:2] * 2, window[2:] * 2)


def remapped(corners: Floats, positions: NDArray[Any]) -> Floats:
    """The box around the output pixels that show each box. One that none shows is all zeros."""
    # A pixel shows the source pixel that is nearest to its position, as a mask's does.
    xs, ys = np.rint(positions[..., 0]), np.rint(positions[..., 1])
    lowest, highest = ys.min(axis=1), ys.max(axis=1)
    moved = np.zeros_like(corners)
    for box, (left, top, right, bottom) in zip(moved, corners - [1, 1, 0, 0], strict=True):
        near = np.flatnonzero((highest > top) & (lowest < bottom))
        x, y = xs[near], ys[near]
        inside = (x > left) & (x < right) & (y > top) & (y < bottom)
        rows, columns = near[inside.any(axis=1)], np.flatnonzero(inside.any(axis=0))
        if len(rows):
            box[:] = columns[0], rows[0], columns[-1] + 1, rows[-1] + 1
    return moved
