# SPDX-License-Identifier: LGPL-2.1-or-later
"""A picture together with the boxes and masks that must stay in step with it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from visionops._arguments import WHOLE_TYPES
from visionops._boxes import BoxFormat, Floats, moved_boxes
from visionops._images import Image
from visionops._torchvision import wrapped_like
from visionops._views import PLANES


@dataclass
class Sample:
    """A picture with its boxes and masks.

    `resize`, the warps and `remap` take a sample in place of an array, and return a new one in
    which everything has moved together.
    """

    image: Any
    """The picture."""
    boxes: Any = None
    """An array of the shape (N, 4). A moved box is clipped to the picture, and is float32 unless it
    was float64. No box is dropped, so your labels stay in order: one that has left the picture has
    a width or height of 0."""
    mask: Any = None
    """Class ids of the shape (..., H, W). Pixels that no input reaches get `ignore_index`."""
    instances: Any = None
    """Instance ids or a stack of binary masks, of the shape (..., H, W). Pixels that no input
    reaches get 0."""
    box_format: BoxFormat = "xyxy"
    """What the four numbers of a box are: `"xyxy"`, `"xywh"`, `"cxcywh"` or `"yxyx"`."""
    ignore_index: int = 255
    """The class id that stands for no class."""


def _read_mask(mask: Any, name: str, picture: Image) -> Image:
    image = Image(mask, PLANES, name)
    size, expected = image.view.shape[-2:], (picture.view.height, picture.view.width)
    if size != expected:
        raise ValueError(f"the last two axes of {name} are {size}, but the picture is {expected}")
    return image


def check_ignore_index(ignore_index: int, dtype: str) -> None:
    if dtype == "bool":
        raise TypeError("mask holds class ids, so it cannot be bool. Pass it as instances")
    if "int" in dtype and not np.iinfo(dtype).min <= ignore_index <= np.iinfo(dtype).max:
        raise ValueError(f"ignore_index is {ignore_index}, which a mask of {dtype} cannot hold")


def move_sample(
    sample: Sample,
    picture: Image,
    move_picture: Callable[[], Any],
    move_boxes: Callable[[Floats], Floats],
    move_mask: Callable[[Image, int | None], Any],
) -> Sample:
    """`move_mask` is given the ignore index for a mask of classes, and None for instances."""
    if not isinstance(sample.ignore_index, WHOLE_TYPES):
        raise TypeError(f"ignore_index must be a whole number, not {sample.ignore_index!r}")
    boxes, mask, instances = sample.boxes, sample.mask, sample.instances
    if boxes is not None:
        boxes = moved_boxes(boxes, sample.box_format, move_boxes)
    if mask is not None:
        mask = move_mask(_read_mask(mask, "mask", picture), sample.ignore_index)
    if instances is not None:
        instances = move_mask(_read_mask(instances, "instances", picture), None)
    # The picture comes last, because its output may lie over anything that the others read.
    image = move_picture()
    size = tuple(image.shape[-3:-1] if picture.view.layout == "hwc" else image.shape[-2:])
    return Sample(
        wrapped_like(image, sample.image, size),
        wrapped_like(boxes, sample.boxes, size),
        wrapped_like(mask, sample.mask, size),
        wrapped_like(instances, sample.instances, size),
        sample.box_format,
        sample.ignore_index,
    )
