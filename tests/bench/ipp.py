# SPDX-License-Identifier: LGPL-2.1-or-later
"""Intel IPP as a peer, called directly. Its plans and buffers are made beforehand.

Each public function gives peers by their names. IPP is only for x86-64, so elsewhere it gives none.
"""

import ctypes
import functools
import platform
import re
import sys
from ctypes import c_char_p, c_float, c_int
from pathlib import Path

import numpy as np

from bench import native
from bench.arrays import aligned, empty

AVAILABLE = platform.machine() == "x86_64"
USED = (
    r"(?:Filter(?:Border|BoxBorder|Gaussian)|Resize|Warp(?:Affine|Perspective|Get)|Transpose|Mirror"
    r"|CrossCorrNorm|CopyMirrorBorder|Integral|Remap)\w*|Convert_(?:8u32f|32f8u)_C1R|Set_32f_C1R"
    r"|YCbCr42(?:0|0ToRGB|2ToYCbCr420)_8u_\w*"
)
# These numbers are those of ipptypes.h and ippbase.h.
TYPES = {"8u": 1, "16u": 5, "16s": 7, "32f": 13}
REPLICATE, MIRROR, CONSTANT, IN_MEMORY = 1, 3, 6, 0xF0
NEAREST, LINEAR, CUBIC, SUPER = 1, 2, 6, 8
ROUND_TO_NEAREST = 1
BY_FFT, VALID_ONLY = 0x2, 0x10000
ABOUT_THE_VERTICAL, FORWARD = 1, 0
WARP_BORDERS = {"constant": CONSTANT, "replicate": REPLICATE}
WARP_METHODS = {
    "nearest": (NEAREST, "Nearest"),
    "bilinear": (LINEAR, "Linear"),
    "bicubic": (CUBIC, "Cubic"),
}
SAMPLES = {np.uint8: "8u", np.uint16: "16u", np.float32: "32f"}


class Pair(ctypes.Structure):
    _fields_ = (("x", c_int), ("y", c_int))


class Rectangle(ctypes.Structure):
    _fields_ = tuple((name, c_int) for name in ("x", "y", "width", "height"))


def to_c(argument):
    """IPP takes sizes, points and rectangles by value, and they are written as tuples here."""
    if isinstance(argument, tuple):
        return (Pair if len(argument) == 2 else Rectangle)(*argument)
    return native.to_c(argument)


@functools.cache
def library():
    """The wheels hold static libraries, so the functions that are used must be named to link."""
    prefix = Path(sys.prefix)
    headers = b"".join(
        (prefix / f"include/ipp/{name}.h").read_bytes() for name in ("ippi", "ippcv", "ippcc")
    )
    names = re.findall(rf"IPPAPI ?\( ?IppStatus, *(ippi(?:{USED}))\b", headers.decode("latin-1"))
    wanted = [f"-Wl,--undefined={name}" for name in sorted(set(names))]
    archives = [f"-l:libipp{domain}.a" for domain in ("cc", "cv", "i", "s", "vm", "core")]
    loaded = native.load("ipp", f"-I{prefix}/include", f"-L{prefix}/lib", *wanted, *archives)
    loaded.start_ipp.restype = c_char_p
    loaded.chosen_code = loaded.start_ipp().decode()
    return loaded


def where_available(function):
    @functools.wraps(function)
    def peers(*arguments, **options):
        return function(*arguments, **options) if AVAILABLE else {}

    return peers


def bind(name, *arguments, result=None):
    function = getattr(library(), f"ippi{name}")
    converted = [to_c(argument) for argument in arguments]

    def run(_keep_alive=arguments):
        if (status := function(*converted)) < 0:
            raise RuntimeError(f"ippi{name} failed with the status {status}")
        return result

    return run


def call(name, *arguments):
    bind(name, *arguments)()


def buffers(count, name, *arguments):
    """Calls a function whose last `count` arguments receive sizes, and allocates those."""
    sizes = np.zeros((count, 1), np.int32)
    call(name, *arguments, *sizes)
    return [empty((size,), np.uint8) for size in sizes[:, 0].tolist()]


def size_of(image):
    return image.shape[1::-1]


def channels_of(image):
    return np.atleast_3d(image).shape[2]


def samples_of(image):
    return SAMPLES[image.dtype.type]


def type_of(image):
    return TYPES[samples_of(image)]


def on_images(name, src, dst, *arguments):
    """The variant of a function that suits the images, which are its first arguments."""
    variant = f"{name}_{samples_of(src)}_C{channels_of(src)}R"
    return bind(variant, src, src.strides[0], dst, dst.strides[0], *arguments, result=dst)


def black():
    return np.zeros(4)


def filter_border(src, weights, *divisor, border=MIRROR):
    kind, form = "16s" if divisor else "32f", (type_of(src), channels_of(src))
    sizes = size_of(weights), size_of(src)
    spec, work = buffers(2, "FilterBorderGetSize", *sizes, form[0], TYPES[kind], form[1])
    call(f"FilterBorderInit_{kind}", weights, sizes[0], *divisor, *form, ROUND_TO_NEAREST, spec)
    return on_images("FilterBorder", src, aligned(src), sizes[1], border, black(), spec, work)


@where_available
def direct_filter(src, kernel):
    peers = {"IPP": filter_border(src, aligned(kernel.astype(np.float32)))}
    if src.dtype == np.uint8:
        # IPP is fastest with weights that fit a byte. They are rounded so as to keep their sum.
        divisor = 2 ** int(np.log2(127 / np.abs(kernel).max()))
        running_sums = np.round(np.cumsum(kernel * divisor))
        weights = np.diff(running_sums, prepend=0).reshape(kernel.shape).astype(np.int16)
        peers["IPP (whole weights)"] = filter_border(src, weights, divisor)
    return peers


@where_available
def valid_filter(src, kernel):
    reach = len(kernel) // 2
    return {"IPP": filter_border(src[reach:-reach, reach:-reach], kernel, border=IN_MEMORY)}


@where_available
def fft_filter(src, kernel):
    """IPP's FFT has no border, so the frame is first copied into a mirrored one."""
    reach, size = len(kernel) // 2, size_of(src)
    floats, result = empty(src.shape, np.float32), empty(src.shape, np.float32)
    padded, dst = aligned(np.pad(floats, reach)), aligned(src)
    source, target, taps = (
        (image, image.strides[0], size_of(image))
        for image in (src if src.dtype == np.float32 else floats, padded, kernel)
    )
    method = BY_FFT | VALID_ONLY
    (work,) = buffers(1, "CrossCorrNormGetBufferSize", target[2], taps[2], method)
    steps = [
        bind("CopyMirrorBorder_32f_C1R", *source, *target, reach, reach),
        bind("CrossCorrNorm_32f_C1R", *target, *taps, result, result.strides[0], method, work),
    ]
    if src.dtype == np.float32:
        return {"IPP (FFT)": native.in_turn(steps, result)}
    widen = bind("Convert_8u32f_C1R", src, src.strides[0], *source)
    narrow = bind(
        "Convert_32f8u_C1R", result, result.strides[0], dst, dst.strides[0], size, ROUND_TO_NEAREST
    )
    return {"IPP (FFT)": native.in_turn([widen, *steps, narrow], dst)}


@where_available
def box_blur(src, side):
    sizes = size_of(src), (side, side)
    (work,) = buffers(1, "FilterBoxBorderGetBufferSize", *sizes, type_of(src), channels_of(src))
    return {"IPP": on_images("FilterBoxBorder", src, aligned(src), *sizes, MIRROR, black(), work)}


@where_available
def gaussian_blur(src, side, sigma):
    size, form = size_of(src), (type_of(src), channels_of(src))
    spec, work = buffers(2, "FilterGaussianGetBufferSize", size, side, *form)
    call("FilterGaussianInit", size, side, c_float(sigma), MIRROR, *form, spec, work)
    run = on_images("FilterGaussian", src, aligned(src), size, MIRROR, black(), spec, work)
    return {"IPP": run}


def as_pixels(plane):
    """IPP has no images of two channels, but it can move their pixels as 16-bit samples."""
    return plane.view(np.uint16)[..., 0] if channels_of(plane) == 2 else plane


@where_available
def quarter_turn(planes, outputs):
    """A clockwise turn is the transpose of the picture read from its last row up."""
    steps = [
        on_images("Transpose", as_pixels(src)[::-1], as_pixels(dst), size_of(src))
        for src, dst in zip(planes, outputs, strict=True)
    ]
    return {"IPP": native.in_turn(steps, outputs)}


@where_available
def flip(planes, outputs):
    steps = [
        on_images("Mirror", as_pixels(src), as_pixels(dst), size_of(src), ABOUT_THE_VERTICAL)
        for src, dst in zip(planes, outputs, strict=True)
    ]
    return {"IPP": native.in_turn(steps, outputs)}


def resize_steps(src, size, method):
    """The call that makes the plan, and the one that runs it."""
    interpolation, name, init, shape = {
        "nearest-exact": (NEAREST, "Nearest", "NearestInit_8u", None),
        "area": (SUPER, "Super", "SuperInit_8u", None),
        "plain bilinear": (LINEAR, "Linear", "LinearInit_8u", None),
        "bilinear": (LINEAR, "Antialiasing", "AntialiasingLinearInit", ()),
        "bicubic": (CUBIC, "Antialiasing", "AntialiasingCubicInit", (c_float(0), c_float(0.5))),
    }[method]
    sizes, samples, antialias = (size_of(src), size), samples_of(src), int(shape is not None)
    spec, scratch = buffers(2, f"ResizeGetSize_{samples}", *sizes, interpolation, antialias)
    plan = bind(f"Resize{init}", *sizes, *((*shape, spec, scratch) if antialias else (spec,)))
    plan()
    (work,) = buffers(1, f"ResizeGetBufferSize_{samples}", spec, size, channels_of(src))
    border = () if interpolation in (NEAREST, SUPER) else (REPLICATE, black())
    dst = empty((*size[::-1], *src.shape[2:]), src.dtype)
    return plan, on_images(f"Resize{name}", src, dst, (0, 0), size, *border, spec, work)


@where_available
def resize(src, size, method):
    return {"IPP": resize_steps(src, size, method)[1]}


@where_available
def warp(src, matrix, method, border):
    """The matrix has a pixel's centre at its index. The bicubic filter is OpenCV's and ours."""
    if border not in WARP_BORDERS:
        return {}
    size, matrix = size_of(src), aligned(matrix)
    kind, area = ("Perspective", [(0, 0, *size)]) if matrix[2, :2].any() else ("Affine", [])
    interpolation, name = WARP_METHODS[method]
    shared = size, *area, size, type_of(src), matrix
    edge = WARP_BORDERS[border]
    spec, scratch = buffers(2, f"Warp{kind}GetSize", *shared, interpolation, FORWARD, edge)
    shape, more = ((0.0, 0.75), [scratch]) if method == "bicubic" else ((), [])
    rest = channels_of(src), *shape, edge, black(), 0, spec, *more
    call(f"Warp{kind}{name}Init", *shared, FORWARD, *rest)
    (work,) = buffers(1, "WarpGetBufferSize", spec, size)
    dst = aligned(src)
    run = on_images(f"Warp{kind}{name}", src, dst, (0, 0), size, spec, work)
    # A perspective warp leaves the pixels outside the picture as they were.
    return {"IPP": native.in_turn([lambda: dst.fill(0), run], dst) if area else run}


@where_available
def remap(src, positions, method):
    """IPP leaves the pixels outside the picture as they were, and they are not cleared here."""
    maps = [aligned(positions[..., axis]) for axis in (0, 1)]
    dst, size = empty(positions.shape[:2] + src.shape[2:], src.dtype), size_of(src)
    arguments = [src, size, src.strides[0], (0, 0, *size)]
    for image in (*maps, dst):
        arguments += [image, image.strides[0]]
    name = f"Remap_{samples_of(src)}_C{channels_of(src)}R"
    return {"IPP": bind(name, *arguments, size_of(dst), WARP_METHODS[method][0], result=dst)}
