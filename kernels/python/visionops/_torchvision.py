# SPDX-License-Identifier: LGPL-2.1-or-later
"""torchvision's tv_tensors, whose type says what they hold. torchvision is never imported."""

import sys
from typing import Any

MODULE = "torchvision.tv_tensors"

# The types that `check_picture` has found to be none of torchvision's, and need not see again.
PLAIN_TYPES: set[type] = set()


def _is(given: type, name: str) -> bool:
    return issubclass(given, getattr(sys.modules.get(MODULE), name, ()))


def check_picture(given: type, mode: str) -> None:
    """Refuses the types that torchvision would not filter as a picture."""
    if not _is(given, "TVTensor"):
        PLAIN_TYPES.add(given)
    if _is(given, "BoundingBoxes") or _is(given, "KeyPoints"):
        raise TypeError(f"x must be a picture or a Sample, not {given.__name__}")
    if _is(given, "Mask") and mode not in ("nearest", "nearest-exact"):
        raise ValueError(
            f"x is a Mask, and the mode {mode!r} would blend its ids. "
            "Put it in a Sample, or pass mode='nearest'"
        )


def check_box_format(boxes: Any, box_format: str) -> None:
    if _is(type(boxes), "BoundingBoxes") and boxes.format.name.lower() != box_format:
        raise ValueError(
            f"boxes is a BoundingBoxes in the format {boxes.format.name}, "
            f"but box_format is {box_format!r}"
        )


def wrapped_like(moved: Any, given: Any, size: tuple[int, int]) -> Any:
    """Keeps the type, without which torchvision's later transforms would pass the array over."""
    if not _is(type(given), "TVTensor"):
        return moved
    return sys.modules[MODULE].wrap(moved, like=given, canvas_size=size)
