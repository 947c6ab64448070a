# SPDX-License-Identifier: LGPL-2.1-or-later
"""A picture to a model's input."""

import ctypes
from ctypes import c_bool, c_double, c_int, c_size_t

import numpy as np

from binding.core import LAYOUTS, Context, Image, Plan, Shape
from binding.resize import METHODS

COLOURS = ["rgb", "rgba", "grey", "yuv"]
TYPES = [np.dtype(np.float32), np.dtype(np.float16), np.dtype(np.uint8)]
# For each format: its colour, the plane and channel of each component, and chroma's subsampling.
FORMATS = {
    "RGB": ("rgb", [(0, 0), (0, 1), (0, 2)], (1, 1)),
    "RGBx": ("rgb", [(0, 0), (0, 1), (0, 2)], (1, 1)),
    "NV12": ("yuv", [(0, 0), (1, 0), (1, 1)], (2, 2)),
    "I420": ("yuv", [(0, 0), (1, 0), (2, 0)], (2, 2)),
    "YUY2": ("yuv", [(0, 0), (1, 1), (1, 3)], (2, 1)),
}


class Yuv(ctypes.Structure):
    _fields_ = (
        ("kr", c_double),
        ("kb", c_double),
        ("full_range", c_bool),
        ("subsampling", c_int * 2),
        ("siting", c_double * 2),
    )


class Params(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("colour", c_int),
        ("planes", Shape * 4),
        ("components", c_int * 2 * 4),
        ("high_bits", c_bool),
        ("yuv", Yuv),
        ("method", c_int),
        ("no_antialias", c_bool),
        ("fill", c_double * 3),
        ("fill_transparency", c_double),
        ("width", c_int),
        ("height", c_int),
        ("channels", c_int),
        ("type", c_int),
        ("layout", c_int),
        ("bgr", c_bool),
        ("mean", c_double * 3),
        ("std", c_double * 3),
    )


def prepare(
    video_format: str,
    planes: list[np.ndarray],
    placements: np.ndarray,
    dst: np.ndarray,
    layout: str,
    *,
    method: str = "bilinear",
    context: Context | None = None,
    **fields: object,
):
    """Makes the plan. The callable runs it and returns dst, which has four axes.

    `placements` is int32, with a row for each item: x, y, width and height in the picture, and then
    in the output. It may be changed between runs. `fields` are further members of the parameters.
    """
    colour, components, subsampling = FORMATS[video_format]
    images = [Image.of(plane) for plane in planes]
    output = Image.of(dst.view(np.uint16) if dst.dtype == np.float16 else dst, layout)
    params = Params(
        size=ctypes.sizeof(Params),
        colour=COLOURS.index(colour),
        planes=tuple(image.shape for image in images),
        components=tuple(components),
        yuv=Yuv(subsampling=subsampling),
        method=METHODS.index(method),
        width=output.shape.width,
        height=output.shape.height,
        type=TYPES.index(dst.dtype),
        layout=LAYOUTS.index(layout),
        **fields,
    )
    views = (Image * len(images))(*images)
    views.planes = planes
    return Plan("tensor", params, context).bind(views, placements, output, result=dst)
