# SPDX-License-Identifier: LGPL-2.1-or-later
"""Resizing. Each peer gets its favourite layout, made beforehand: zimg takes RGB as planes."""

import ctypes
from ctypes import c_int, c_void_p
from functools import partial

import cv2
import cykooz_resizer as fir
import numpy as np
import torch
from PIL import Image

from bench import content, ipp, native, ours
from bench.arrays import aligned, empty
from bench.harness import Case, Peer, Row

FILTERS = ["bilinear", "bicubic", "nearest-exact"]
LIBYUV_FILTERS = ["none", "linear", "bilinear", "box"]
LIBYUV_SCALERS = {1: "ScalePlane", 3: "RGBScale", 4: "ARGBScale"}
FULL_HD, HD, NHD = (1920, 1080), (1280, 720), (640, 360)
PORTRAIT, THUMBNAIL = (438, 906), (196, 320)


class Job(ctypes.Structure):
    _fields_ = (("src", c_void_p), ("dst", c_void_p), ("sizes", c_int * 4), ("filter", c_int))


def library():
    return native.load("resize", "zimg", "libswscale", "libavutil", "gstreamer-video-1.0")


def planned(name, src, dst, before, after, method, *arguments):
    """NAME_run of peers/resize.c, on the plan that NAME_new makes."""
    new = getattr(library(), f"{name}_new")
    new.restype = c_void_p
    job = Job(src.ctypes.data, dst.ctypes.data, (*before, *after), FILTERS.index(method))
    plan = c_void_p(new(ctypes.byref(job), *arguments))
    run = native.bound(getattr(library(), f"{name}_run"), plan, result=dst)
    run.src = src
    return run


def in_turn(runs):
    return lambda: [run() for run in runs]


def size_of(plane):
    return plane.shape[1::-1]


def planes_of(pixels):
    return list(np.atleast_3d(pixels).transpose(2, 0, 1))


def interleaved(planes):
    return np.dstack(planes).squeeze()


def with_aligned_rows(size, dtype):
    return empty((size[1], -(-size[0] // 64) * 64), dtype)[:, : size[0]]


def zimg(plane, size, method):
    src, dst = with_aligned_rows(size_of(plane), plane.dtype), with_aligned_rows(size, plane.dtype)
    src[...] = plane
    formats = int(plane.dtype == np.float32), src.strides[0], dst.strides[0]
    return planned("zimg", src, dst, size_of(plane), size, method, *formats)


def output_for(src, size):
    """With a spare row, as some peers write past the end."""
    return empty((size[1] + 1, size[0], *src.shape[2:]), src.dtype)[:-1]


def swscale(plane, size, method):
    src = output_for(plane, size_of(plane))
    src[...] = plane
    return planned("swscale", src, output_for(src, size), size_of(src), size, method, b"gray")


def videoscale(src, size, method):
    name = b"GRAY8" if src.ndim == 2 else b"RGB"
    return planned("videoscale", src, output_for(src, size), size_of(src), size, method, name)


def by_planes(peer, src, size, method):
    return Peer(in_turn([peer(plane, size, method) for plane in planes_of(src)]), interleaved)


def by_torch(src, size, method, memory_format=torch.channels_last, antialias=True):
    batch = torch.from_numpy(np.atleast_3d(src)).permute(2, 0, 1)[None]
    batch = batch.clone(memory_format=memory_format)
    options = {
        "size": size[::-1],
        "mode": method,
        "antialias": antialias and method != "nearest-exact",
    }
    return Peer(
        lambda: torch.nn.functional.interpolate(batch, **options),
        lambda result: interleaved(list(result[0].numpy())),
    )


def pillow(src, size, method):
    image, resample = Image.fromarray(src), Image.Resampling[method.split("-")[0].upper()]
    return lambda: image.resize(size, resample)


def fast_image_resize(src, size, method):
    kind = fir.PixelType[("F32" if src.dtype == np.float32 else "U8") + "x3" * (src.ndim == 3)]
    before, after = fir.ImageData(*size_of(src), kind, src.tobytes()), fir.ImageData(*size, kind)
    algorithm = {
        "bilinear": fir.ResizeAlg.convolution(fir.FilterType.bilinear),
        "bicubic": fir.ResizeAlg.convolution(fir.FilterType.catmull_rom),
        "nearest-exact": fir.ResizeAlg.nearest(),
    }[method]
    resizer, options = fir.Resizer(), fir.ResizeOptions(algorithm)
    shape = (*size[::-1], *src.shape[2:])
    return Peer(
        lambda: resizer.resize(before, after, options),
        lambda _: np.frombuffer(after.get_buffer(), src.dtype).reshape(shape),
    )


def libyuv(src, size, mode):
    dst, name = output_for(src, size), LIBYUV_SCALERS[np.atleast_3d(src).shape[2]]
    source, target = (src, src.strides[0], *size_of(src)), (dst, dst.strides[0], *size)
    scale = getattr(native.libyuv(), name)
    return native.bound(scale, *source, *target, LIBYUV_FILTERS.index(mode), result=dst)


def opencv(src, size, mode):
    return partial(cv2.resize, src, size, output_for(src, size), interpolation=mode)


def same_filter(ours, theirs):
    """The peers differ at the edges and in their rounding. Another filter is further off."""
    mean = np.abs(ours.astype(np.float64) - theirs).mean()
    assert mean < 0.8, f"they differ by {mean:.2f} on average"


def same_but_rounded_down(ours, theirs):
    """libyuv rounds down in its two passes, which darkens the picture by up to a level in each."""
    darker = ours.mean() - theirs.mean()
    assert abs(darker) < 2, f"theirs is darker by {darker:.2f}"
    same_filter(ours, theirs + darker)


def same_but_for_ties(ours, theirs):
    share = np.mean(ours != theirs)
    assert share < 0.1, f"{share:.0%} of the samples differ"


def general_peers(src, size, method):
    return {
        "zimg": by_planes(zimg, src, size, method),
        "torch": by_torch(src, size, method),
        "fast_image_resize": fast_image_resize(src, size, method),
        **ipp.resize(src, size, method),
    }


def byte_case(before, after, channels, method, more_peers=None, check=same_filter):
    src = content.photo(*before, channels)
    run = ours.resize(src, after, method)
    peers = general_peers(src, after, method) | {
        "swscale": by_planes(swscale, src, after, method),
        "videoscale": videoscale(src, after, method),
        "Pillow": pillow(src, after, method),
    }
    peers |= more_peers(src) if more_peers else {}
    return Case(run, peers, native.floor(src, run()), check=check)


def nearest_case(size):
    def more_peers(src):
        return {
            "libyuv": libyuv(src, size, "none"),
            "OpenCV": opencv(src, size, cv2.INTER_NEAREST_EXACT),
        }

    case = byte_case(FULL_HD, size, 1, "nearest-exact", more_peers, same_but_for_ties)
    case.floor = native.floor(content.photo(*FULL_HD)[: size[1]], case.ours())
    return case


def plain_peers(src, size):
    return {
        "OpenCV": opencv(src, size, cv2.INTER_LINEAR),
        "libyuv": Peer(libyuv(src, size, "bilinear"), check=same_but_rounded_down),
        "torch": by_torch(src, size, "bilinear", antialias=False),
        **ipp.resize(src, size, "plain bilinear"),
    }


def plain_case(before, after, channels):
    src = content.photo(*before, channels)
    run = ours.resize(src, after, antialias=False)
    # Each output row needs at most two rows of the source.
    floor = native.floor(src[: 2 * after[1]], run())
    return Case(run, plain_peers(src, after), floor, check=same_filter)


def area_case(channels):
    """At half the size, plain bilinear is the same filter, so the peers may use either."""
    src, size = content.photo(*FULL_HD, channels), (960, 540)
    run = ours.resize(src, size, "area")
    peers = {
        "OpenCV": opencv(src, size, cv2.INTER_AREA),
        "libyuv": libyuv(src, size, "box"),
        **ipp.resize(src, size, "area"),
        **{f"{name} (bilinear)": peer for name, peer in plain_peers(src, size).items()},
    }
    return Case(run, peers, native.floor(src, run()), check=same_filter)


def yuv_case(name, swscale_name):
    """The frame is one buffer, and the outputs are compared as such."""
    chroma = content.photo(960, 540, 2)
    planes = [content.photo(*FULL_HD), *([chroma] if name == "NV12" else planes_of(chroma))]
    planes = [aligned(plane) for plane in planes]
    sizes = [NHD, (320, 180), (320, 180)][: len(planes)]

    def joined(arrays):
        return np.concatenate([array.ravel() for array in arrays])

    def by_frame(peer, format_name):
        dst = empty((640 * 541,), np.uint8)[:-640]
        return planned(peer, frame, dst, FULL_HD, NHD, "bilinear", format_name.encode())

    frame = aligned(joined(planes))
    run = in_turn([ours.resize(p, size) for p, size in zip(planes, sizes, strict=True)])
    peers = {
        "swscale": by_frame("swscale", swscale_name),
        "videoscale": by_frame("videoscale", name),
    }
    chroma_runs = [zimg(plane, sizes[1], "bilinear") for plane in planes_of(chroma)]
    as_ours = interleaved if name == "NV12" else joined
    peers["zimg"] = Peer(
        in_turn([zimg(planes[0], NHD, "bilinear"), *chroma_runs]),
        lambda outputs: joined([outputs[0], as_ours(outputs[1:])]),
    )
    floor = native.floor(planes, run())
    return Case(run, peers, floor, check=lambda got, theirs: same_filter(joined(got), theirs))


def pillow_case(before, after, channels, method):
    src = content.photo(*before, channels)
    run = ours.resize(src, after, method, pillow_exact=True)
    return Case(run, {"Pillow": pillow(src, after, method)}, native.floor(src, run()))


def float_case(layout):
    src = content.photo(*PORTRAIT, 3, np.float32)
    src_in_layout = content.photo(*PORTRAIT, 3, np.float32, layout)
    run = ours.resize(src_in_layout, THUMBNAIL, layout=layout)
    peers = general_peers(src, THUMBNAIL, "bilinear")
    peers["torch"] = by_torch(src, THUMBNAIL, "bilinear", torch.contiguous_format)

    def check(got, theirs):
        same_filter(got if layout == "hwc" else interleaved(list(got)), theirs)

    return Case(run, peers, native.floor(src, run()), check=check)


def picture_cases(make):
    return {
        "RGB 438x906 to 196x320, bilinear": lambda: make(PORTRAIT, THUMBNAIL, 3, "bilinear"),
        "RGB 438x906 to 196x320, bicubic": lambda: make(PORTRAIT, THUMBNAIL, 3, "bicubic"),
        "RGB 1080p to 360p, bilinear": lambda: make(FULL_HD, NHD, 3, "bilinear"),
        "GRAY8 1080p to 360p, bilinear": lambda: make(FULL_HD, NHD, 1, "bilinear"),
        "RGB 1080p to 224x224, bicubic": lambda: make(FULL_HD, (224, 224), 3, "bicubic"),
        "RGB 360p to 1080p, bicubic": lambda: make(NHD, FULL_HD, 3, "bicubic"),
    }


ROWS = [
    Row(
        "Resize, 8-bit, antialiased",
        target=2.5,
        cases=picture_cases(byte_case)
        | {
            "I420 1080p to 360p, bilinear": lambda: yuv_case("I420", "yuv420p"),
            "NV12 1080p to 360p, bilinear": lambda: yuv_case("NV12", "nv12"),
        },
    ),
    Row(
        "Resize, plain bilinear",
        target=2,
        cases={
            "GRAY8 1080p to 360p": lambda: plain_case(FULL_HD, NHD, 1),
            "RGB 1080p to 360p": lambda: plain_case(FULL_HD, NHD, 3),
            "RGBA 1080p to 360p": lambda: plain_case(FULL_HD, NHD, 4),
            "RGB 1080p to 224x224": lambda: plain_case(FULL_HD, (224, 224), 3),
            "RGB 720p to 360p": lambda: plain_case(HD, NHD, 3),
            "GRAY8 1080p to 720p": lambda: plain_case(FULL_HD, HD, 1),
        },
    ),
    Row(
        "Resize, area",
        target=1.5,
        cases={
            "GRAY8 1080p to half": lambda: area_case(1),
            "RGB 1080p to half": lambda: area_case(3),
        },
        in_readme=False,
    ),
    Row("Resize, pillow-exact", target=8, cases=picture_cases(pillow_case)),
    Row(
        "Resize, float32",
        target=1.3,
        cases={
            "3x906x438 to 320x196, chw": lambda: float_case("chw"),
            "3x906x438 to 320x196, hwc": lambda: float_case("hwc"),
        },
        in_readme=False,
    ),
    Row(
        "Resize, nearest",
        target=2,
        cases={
            "GRAY8 1080p to 360p": lambda: nearest_case(NHD),
            "GRAY8 1080p to 500x281": lambda: nearest_case((500, 281)),
        },
        in_readme=False,
    ),
]
