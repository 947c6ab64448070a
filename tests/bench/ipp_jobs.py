# SPDX-License-Identifier: LGPL-2.1-or-later
"""Intel IPP as a peer for the jobs that take several of its calls."""

import ctypes
from ctypes import c_double, c_float, c_int, c_void_p

import numpy as np

from bench import native
from bench.arrays import empty
from bench.ipp import bind, channels_of, library, resize_steps, size_of, where_available

HINT_FAST = 1


class Crops(ctypes.Structure):
    _fields_ = (
        ("planes", c_void_p * 2),
        ("sizes", c_int * 3),
        ("gains", c_double * 3),
        ("biases", c_double * 3),
        ("buffers", c_void_p * 5),
    )


@where_available
def box_sums(src, boxes):
    channels = channels_of(src)
    sums = empty((len(boxes), channels), np.float64)
    arguments = src, src.strides[0], channels, boxes, len(boxes), sums
    return {"IPP": native.bound(library().sum_boxes, *arguments, result=sums)}


def integral(src, table):
    """The call that fills the integral image of a plane of bytes."""
    images = src, src.strides[0], table, table.strides[0]
    return bind("Integral_8u32s_C1R", *images, size_of(src), 0)


@where_available
def crops(planes, boxes, size, dst, gains, biases):
    scratch = empty((5, 3 * planes[0].size), np.uint8)
    pointers = [tuple(array.ctypes.data for array in arrays) for arrays in (planes, scratch)]
    job = Crops(pointers[0], (planes[0].shape[1], *size), tuple(gains), tuple(biases), pointers[1])
    job.arrays = planes, scratch
    function = library().byte_crops if dst.dtype == np.uint8 else library().float_crops
    return {"IPP": native.bound(function, job, boxes, len(boxes), dst, result=dst)}


def as_planes(planes):
    """The two arguments by which IPP takes three planes."""
    pointers = (c_void_p * 3)(*(plane.ctypes.data for plane in planes))
    pointers.arrays = planes
    return pointers, np.int32([plane.strides[0] for plane in planes])


def to_i420(video_format, planes):
    """The steps, and the planes that they fill. IPP has no bilinear resize of interleaved YUV."""
    if video_format == "I420":
        return [], planes
    width, height = size_of(planes[0])
    split = [empty((height // step, width // step), np.uint8) for step in (1, 2, 2)]
    name, used = {"NV12": ("YCbCr420_8u_P2P3R", 2), "YUY2": ("YCbCr422ToYCbCr420_8u_C2P3R", 1)}[
        video_format
    ]
    sources = [x for plane in planes[:used] for x in (plane, plane.strides[0])]
    return [bind(name, *sources, *as_planes(split), (width, height))], split


@where_available
def letterbox(video_format, planes, method, dst, rows, gains, biases):
    """`dst` is one item of three planes, and the picture goes to the middle `rows` of each."""
    width, top = dst.shape[-1], (dst.shape[-2] - rows) // 2
    steps, planes = to_i420(video_format, planes)
    sizes = [(width // step, rows // step) for step in (1, 2, 2)]
    scalings = [resize_steps(p, size, method)[1] for p, size in zip(planes, sizes, strict=True)]
    small = as_planes([scale() for scale in scalings])
    rgb, split = empty((rows, width, 3), np.uint8), empty((3, rows, width), np.uint8)
    steps += [
        *scalings,
        bind("YCbCr420ToRGB_8u_P3C3R", *small, rgb, 3 * width, sizes[0]),
        bind("Copy_8u_C3P3R", rgb, 3 * width, as_planes(split)[0], width, sizes[0]),
    ]
    for channel, plane, gain, bias in zip(split, dst[0], gains, biases, strict=True):
        target = plane[top:], plane.strides[0], sizes[0]
        steps.append(bind("ScaleC_8u32f_C1R", channel, width, gain, bias, *target, HINT_FAST))
        for bar in (plane[:top], plane[-top:]):
            steps.append(bind("Set_32f_C1R", c_float(bias), bar, bar.strides[0], size_of(bar)))
    return {"IPP": native.in_turn(steps, dst)}
