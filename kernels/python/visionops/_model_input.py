# SPDX-License-Identifier: LGPL-2.1-or-later
"""Making a model's input from a picture in one pass."""

import functools
import warnings
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from visionops import _kernels
from visionops._arguments import (
    Layout,
    Numbers,
    ResizeMode,
    finite_numbers,
    frozen,
    height_and_width,
    number_of,
)
from visionops._boxes import BoxFormat, float_rows, read_boxes
from visionops._images import Image, produce
from visionops._views import HOST, SAMPLE_TYPES, View, dense_view
from visionops._way_back import Placement
from visionops._yuv import Yuv, chroma_of_packed, describe_yuv, read_planes

Fit = Literal["stretch", "letterbox", "cover"]
Align = Literal["center", "top-left"]
TensorType = Literal["float32", "float16", "uint8"]
ChannelOrder = Literal["rgb", "bgr"]

# The library's colour for each number of channels, and for YUV.
COLOURS = {3: 0, 4: 1, 1: 2}
YUV = 3
NO_YUV = 0, 0, False, 0, 0, 0, 0

LARGEST_VALUES = {"uint8": 255, "uint16": 65535, "float32": 1}
# A mean or std above this was surely meant for values from 0 to 255.
LARGEST_LIKELY_MEAN = 4


class _Options(NamedTuple):
    size: Any
    mode: ResizeMode
    antialias: bool
    mean: Any
    std: Any
    fill: Any
    dtype: TensorType
    channels: int | None
    source_order: ChannelOrder
    channel_order: ChannelOrder
    output_layout: Layout


class _Plane(NamedTuple):
    image: int  # which of the caller's arrays holds it
    offset: int
    description: bytes


def _rgb_planes(view: View, order: ChannelOrder) -> tuple[list[_Plane], list[tuple[int, int]]]:
    """The planes, and the plane and channel of red, green, blue and alpha."""
    if view.channels not in COLOURS:
        raise ValueError(
            f"x has the shape {view.shape}, and so {view.channels} channels. It must have 1, 3 or "
            "4. If the channels are its last axis, pass layout='hwc'"
        )
    channels = list(range(view.channels))
    if number_of(order, ChannelOrder, "source_order"):
        channels[:3] = reversed(channels[:3])
    if view.is_interleaved:
        return [_Plane(0, 0, view.description)], [(0, channel) for channel in channels]
    shape = view.items or 1, 1, view.height, view.width
    item, channel_stride, row = view.strides
    sample_type = SAMPLE_TYPES[view.dtype][0]
    one = _kernels.describe(sample_type, 0, shape, (item, 0, row), view.device != HOST)
    planes = [_Plane(0, channel * channel_stride, one) for channel in range(view.channels)]
    return planes, [(channel, 0) for channel in channels]


def _normalisation(options: _Options, source_dtype: str) -> list[tuple[float, ...]]:
    """The fill, the mean and the std, on a scale of 0 to 1."""
    if options.dtype == "uint8" and (options.mean, options.std) != (0, 1):
        raise ValueError("mean and std need a dtype of float32 or float16, not uint8")
    mean, std = finite_numbers(options.mean, 3, "mean"), finite_numbers(options.std, 3, "std")
    if min(std) <= 0:
        raise ValueError(f"std must be above 0, but is {options.std!r}")
    if source_dtype != "float32" and max(mean + std) > LARGEST_LIKELY_MEAN:
        message = "mean and std are for values from 0 to 1, so these should be divided by 255"
        warnings.warn(message, stacklevel=6)
    top = LARGEST_VALUES[source_dtype]
    return [tuple(value / top for value in finite_numbers(options.fill, 3, "fill")), mean, std]


def _plan(
    context: "_kernels.Context", views: tuple[View, ...], yuv: Any, fields: tuple[Any, ...]
) -> tuple["_kernels.Plan", list[_Plane], View]:
    """Gives the plan, its planes, and the view of one output. `fields` are those of _Options, of
    which the last are in two groups."""
    first, options = views[0], _Options(*fields[:3], *fields[3], *fields[4])
    components: Sequence[tuple[int, int]]
    if yuv:
        planes = [_Plane(place, 0, view.description) for place, view in enumerate(views)]
        if len(planes) == 1:
            planes.append(_Plane(0, 0, chroma_of_packed(first)))
        colour, (components, colours) = YUV, describe_yuv(*yuv)
    else:
        planes, components = _rgb_planes(first, options.source_order)
        colour, colours = COLOURS[first.channels], NO_YUV
    channels = options.channels or (1 if colour == COLOURS[1] else 3)
    if channels not in (1, 3):
        raise ValueError(f"channels is {channels!r}, but must be 1 or 3")
    tensor_type = number_of(options.dtype, TensorType, "dtype")
    is_interleaved = bool(number_of(options.output_layout, Layout, "output_layout"))
    order = options.output_layout, is_interleaved
    size = height_and_width(options.size)
    target = dense_view((), channels, *size, options.dtype, first.device, *order)
    plan = _kernels.tensor_create(
        context,
        colour,
        tuple(plane.description for plane in planes),
        tuple(components),
        colours,
        target.description,
        tensor_type,
        number_of(options.mode, ResizeMode, "mode"),
        options.antialias,
        number_of(options.channel_order, ChannelOrder, "channel_order"),
        *_normalisation(options, first.dtype),
    )
    return plan, planes, target


def _read(x: Any, layout: Layout) -> tuple[list[Image], tuple[View, ...], Any]:
    if isinstance(x, Yuv):
        images = read_planes(x)
        views = tuple([image.view for image in images])
        return images, views, (x.format, x.matrix, x.full_range, x.chroma_site)
    image = Image(x, layout)
    if "float" not in image.given_dtype and image.given_dtype not in LARGEST_VALUES:
        raise TypeError(
            f"x has the dtype {image.given_dtype}, which does not say what value is white. "
            "Convert it to uint8, uint16 or float32"
        )
    return [image], (image.view,), None


@functools.lru_cache(maxsize=256)
def _batch_of(one: View, leading: tuple[int, ...]) -> View:
    sizes = one.channels, one.height, one.width
    return dense_view(leading, *sizes, one.dtype, one.device, one.layout, one.is_interleaved)


def _run(
    images: list[Image],
    plan: "_kernels.Plan",
    planes: list[_Plane],
    target: View,
    placed: bytes,
    out: Any,
) -> Any:
    handles: tuple[_kernels.Handle, ...] = ()
    for place, offset, description in planes:  # A comprehension would cost a call.
        handles += ((images[place].handle[0] + offset, description),)
    run = _kernels.tensor_run
    return produce(images[0], target, target.dtype, out, run, plan, handles, (placed,), images)


def _placing(
    view: View, one: View, box_format: BoxFormat, fit: Fit, align: Align
) -> tuple[object, ...]:
    """The arguments that `place` takes after the boxes."""
    format_number = number_of(box_format, BoxFormat, "box_format")
    choices = format_number, number_of(fit, Fit, "fit"), number_of(align, Align, "align")
    return *choices, Placement, (view.height, view.width), (one.height, one.width)


def _plan_crops(
    context: "_kernels.Context",
    views: tuple[View, ...],
    yuv: Any,
    options: tuple[Any, ...],
    box_format: BoxFormat,
    fit: Fit,
    align: Align,
) -> tuple["_kernels.Plan", list[_Plane], View, tuple[object, ...]]:
    plan, planes, one = _plan(context, views, yuv, options)
    return plan, planes, one, _placing(views[0], one, box_format, fit, align)


def _plan_picture(
    context: "_kernels.Context",
    views: tuple[View, ...],
    yuv: Any,
    options: tuple[Any, ...],
    fit: Fit,
    align: Align,
) -> tuple["_kernels.Plan", list[_Plane], View, bytes, Placement]:
    plan, planes, one = _plan(context, views, yuv, options)
    whole = np.array([0, 0, views[0].width, views[0].height], np.float64)
    placed, (placement,) = _kernels.place(whole, *_placing(views[0], one, "xywh", fit, align))
    return plan, planes, _batch_of(one, views[0].leading), placed, placement


def model_input(
    x: Any,
    size: Sequence[int],
    *,
    fit: Fit = "stretch",
    align: Align = "center",
    mode: ResizeMode = "bilinear",
    antialias: bool = True,
    mean: Numbers = 0,
    std: Numbers = 1,
    fill: Numbers = 0,
    dtype: TensorType = "float32",
    channels: int | None = None,
    source_order: ChannelOrder = "rgb",
    channel_order: ChannelOrder = "rgb",
    layout: Layout = "chw",
    output_layout: Layout = "chw",
    out: Any = None,
) -> tuple[Any, Placement]:
    """Resizes, converts, pads and normalises in one pass, with the bytes that `regionresize` gives.

    Args:
        x: A grey, RGB or RGBA picture or batch, or a `Yuv` frame. uint8 is divided by 255 and
            uint16 by 65535. Floats are taken as they are.
        size: The height and width of the model's input.
        fit: `"stretch"` changes the picture's shape. `"letterbox"` keeps it and pads with the fill,
            and `"cover"` keeps it and crops what does not fit.
        align: `"top-left"` pads or crops only on the right or at the bottom.
        mode: The filter, as for `resize`.
        antialias: Whether to widen the filter when shrinking. OpenCV does not.
        mean: One number, or R, G and B. The output holds (value - mean) / std, where the values
            run from 0 to 1.
        std: One number, or R, G and B.
        fill: The padding's grey value, or its R, G and B, on the scale of `x`.
        dtype: `"float32"`, `"float16"` or `"uint8"`.
        channels: 1 or 3. By default a grey picture gives 1, and any other 3.
        source_order: `"bgr"` if `x` has blue first, as OpenCV's pictures do.
        channel_order: `"bgr"` if the model wants blue first.
        layout: `"hwc"` if the channels are the last axis of `x`.
        output_layout: `"hwc"` if the model wants the channels last.
        out: An array to write the input into, in place of a new one.

    Returns:
        The model's input, which has the leading axes of `x`, and the `Placement` that leads back.
    """
    images, views, yuv = _read(x, layout)
    numbers = frozen(mean), frozen(std), frozen(fill)
    formats = dtype, channels, source_order, channel_order, output_layout
    options = frozen(size), mode, antialias, numbers, formats
    cached = images[0].context().cached
    plan, planes, target, placed, placement = cached(_plan_picture, views, yuv, options, fit, align)
    return _run(images, plan, planes, target, placed, out), placement


def model_crops(
    x: Any,
    boxes: Any,
    size: Sequence[int],
    *,
    box_format: BoxFormat = "xyxy",
    fit: Fit = "stretch",
    align: Align = "center",
    mode: ResizeMode = "bilinear",
    antialias: bool = True,
    mean: Numbers = 0,
    std: Numbers = 1,
    fill: Numbers = 0,
    dtype: TensorType = "float32",
    channels: int | None = None,
    source_order: ChannelOrder = "rgb",
    channel_order: ChannelOrder = "rgb",
    layout: Layout = "chw",
    output_layout: Layout = "chw",
    out: Any = None,
) -> tuple[Any, list[Placement]]:
    """Makes a batch with a model's input for each box of one picture.

    This is `regionresize per-region=true batch=true`. `boxes` has the shape (N, 4), and any part of
    a box outside the picture is the fill. The other arguments are those of `model_input`.

    Returns:
        The batch, and a `Placement` for each of its items.
    """
    images, views, yuv = _read(x, layout)
    view = views[0]
    if view.items != 1:
        raise ValueError(f"crops come from one picture, but x has the shape {view.shape}")
    numbers = frozen(mean), frozen(std), frozen(fill)
    formats = dtype, channels, source_order, channel_order, output_layout
    options = frozen(size), mode, antialias, numbers, formats
    cached = images[0].context().cached
    plan, planes, one, placing = cached(_plan_crops, views, yuv, options, box_format, fit, align)
    placed, placements = _kernels.place(float_rows(read_boxes(boxes, box_format, True)), *placing)
    return _run(images, plan, planes, _batch_of(one, (len(placements),)), placed, out), placements
