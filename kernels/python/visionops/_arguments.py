# SPDX-License-Identifier: LGPL-2.1-or-later
"""The names that options may have, and the checks of arguments that are not arrays."""

import math
from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeVar

import numpy as np

# What a function is given, it gives back.
Array = TypeVar("Array")


class SmallArray(Protocol):
    """A NumPy array or a tensor that holds a few numbers."""

    def tolist(self) -> Any: ...


Numbers = float | Sequence[float] | SmallArray

# A name's place in each list is its number in the C library.
Layout = Literal["chw", "hwc"]
Alpha = Literal[None, "first", "last"]
ResizeMode = Literal["bilinear", "bicubic", "lanczos", "area", "nearest-exact", "nearest"]
WarpMode = Literal["bilinear", "bicubic", "nearest"]
Border = Literal["constant", "replicate", "reflect", "reflect101", "wrap"]

LARGEST_SIDE = 32768

# A tensor does not count as a number. It could change in place while it is part of a plan's key.
WHOLE_TYPES = int, np.integer
NUMBER_TYPES = float, np.floating, *WHOLE_TYPES
_FROZEN_TYPES = tuple, int, float


def number_of(value: object, choices: Any, name: str) -> int:
    """The place of a value among the names of a Literal."""
    names: tuple[object, ...] = choices.__args__
    if value not in names:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, names))}")
    return names.index(value)


def whole_number(value: Any, name: str, least: int, most: int) -> int:
    if not isinstance(value, WHOLE_TYPES):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    number = int(value)
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}, but must be from {least} to {most}")
    return number


def frozen(value: Any) -> Any:
    """A list or an array as a tuple, so that it can be part of a plan's key."""
    if value is None or isinstance(value, _FROZEN_TYPES):
        return value
    if hasattr(value, "tolist"):
        # A mean is often kept in the shape (3, 1, 1), so that it broadcasts.
        value = (value.reshape(-1) if getattr(value, "ndim", 0) > 1 else value).tolist()
    if isinstance(value, list) or (isinstance(value, Sequence) and not isinstance(value, str)):
        return tuple(map(frozen, value))
    return value


def height_and_width(size: Any, name: str = "size") -> tuple[int, int]:
    if not isinstance(size, tuple) or len(size) != 2:
        raise TypeError(f"{name} must be a height and a width, not {size!r}")
    height = whole_number(size[0], f"the height of {name}", 1, LARGEST_SIDE)
    return height, whole_number(size[1], f"the width of {name}", 1, LARGEST_SIDE)


def finite_numbers(value: Any, count: int, name: str) -> tuple[float, ...]:
    """Takes one number, which is repeated, or a tuple of that many."""
    values = value if isinstance(value, tuple) else (value,)
    if not all(isinstance(number, NUMBER_TYPES) for number in values):
        raise TypeError(f"{name} must hold plain numbers, not {value!r}")
    if len(values) not in (1, count):
        allowed = f"1 or {count}" if count > 1 else "1"
        raise ValueError(f"{name} has {len(values)} numbers, but must have {allowed}")
    if not all(map(math.isfinite, values)):
        raise ValueError(f"{name} must be finite, but is {value!r}")
    return tuple(map(float, values)) * (count // len(values))
