# SPDX-License-Identifier: LGPL-2.1-or-later
"""A camera's or a decoder's frame, before it has been converted to RGB."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from visionops import _kernels
from visionops._arguments import number_of
from visionops._images import Image, check_same_device
from visionops._views import HOST, View

Format = Literal["I420", "Y42B", "Y444", "NV12", "NV21", "YUY2", "UYVY"]
Matrix = Literal["bt601", "bt709", "bt2020"]
ChromaSite = Literal["mpeg2", "jpeg", "cosited"]


class _Format(NamedTuple):
    channels: tuple[int, ...]  # of each array that the caller gives
    components: tuple[tuple[int, int], ...]  # the plane and the channel of Y, U and V
    subsampling: tuple[int, int]  # in x and y


_PLANAR = (0, 0), (1, 0), (2, 0)
_FORMATS = {
    "I420": _Format((1, 1, 1), _PLANAR, (2, 2)),
    "Y42B": _Format((1, 1, 1), _PLANAR, (2, 1)),
    "Y444": _Format((1, 1, 1), _PLANAR, (1, 1)),
    "NV12": _Format((1, 2), ((0, 0), (1, 0), (1, 1)), (2, 2)),
    "NV21": _Format((1, 2), ((0, 0), (1, 1), (1, 0)), (2, 2)),
    "YUY2": _Format((2,), ((0, 0), (1, 1), (1, 3)), (2, 1)),
    "UYVY": _Format((2,), ((0, 1), (1, 0), (1, 2)), (2, 1)),
}
_RED_AND_BLUE = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
_SITINGS = {"mpeg2": (-0.5, 0), "jpeg": (0, 0), "cosited": (-0.5, -0.5)}


@dataclass
class Yuv:
    """An 8-bit YUV frame, for `model_input` and `model_crops`. The names are those of GStreamer."""

    planes: Sequence[Any]
    """The uint8 arrays, with the channels last. I420, Y42B and Y444 have Y, U and V. NV12 and NV21
    have Y, and chroma of the shape (H/2, W/2, 2). YUY2 and UYVY have one of the shape (H, W, 2)."""
    format: Format
    """`"I420"`, `"Y42B"`, `"Y444"`, `"NV12"`, `"NV21"`, `"YUY2"` or `"UYVY"`."""
    matrix: Matrix
    """`"bt709"` for most HD video, `"bt601"` for smaller video and JPEG, or `"bt2020"`."""
    full_range: bool = False
    """True if luma runs from 0 to 255, as in JPEG, and not from 16 to 235."""
    chroma_site: ChromaSite = "mpeg2"
    """Where the chroma samples lie: `"mpeg2"` as in most video, `"jpeg"` or `"cosited"`."""


def read_planes(frame: Yuv) -> list[Image]:
    number_of(frame.format, Format, "format")
    channels = _FORMATS[frame.format].channels
    images = [Image(plane, "hwc", "a plane") for plane in frame.planes]
    found = tuple(image.view.channels for image in images)
    if found != channels or any(i.given_dtype != "uint8" or i.view.leading for i in images):
        shapes = ", ".join(f"{image.given_dtype} {image.view.shape}" for image in images)
        raise ValueError(
            f"{frame.format} has planes of uint8 with {channels} channels, but these are {shapes}"
        )
    for image in images[1:]:
        check_same_device(images[0], image, "the planes")
    return [
        image
        if image.view.channels == 1 or image.view.is_interleaved
        else Image(image.kind.copy(image.array, "uint8"), "hwc")
        for image in images
    ]


def chroma_of_packed(view: View) -> bytes:
    """Describes the bytes of YUY2 or UYVY again, as pairs of pixels with four channels."""
    if view.width % 2:
        raise ValueError(f"packed YUV must have an even width, not {view.width}")
    shape = 1, 4, view.height, view.width // 2
    return _kernels.describe(0, 0, shape, (0, 0, view.strides[2]), view.device != HOST)


def describe_yuv(
    name: Format, matrix: Matrix, full_range: bool, chroma_site: ChromaSite
) -> tuple[tuple[tuple[int, int], ...], tuple[float, ...]]:
    """The components and the colour fields, as the extension's tensor_create takes them."""
    number_of(matrix, Matrix, "matrix")
    number_of(chroma_site, ChromaSite, "chroma_site")
    _, components, subsampling = _FORMATS[name]
    siting = [
        shift if step > 1 else 0
        for shift, step in zip(_SITINGS[chroma_site], subsampling, strict=True)
    ]
    return components, (*_RED_AND_BLUE[matrix], full_range, *subsampling, *siting)
