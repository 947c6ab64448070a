# SPDX-License-Identifier: LGPL-2.1-or-later
"""A model's input: a camera's frame in a letterbox, and a crop for each box.

The peers scale YUV before they convert it, which is faster than the usual order. They thereby keep
chroma at half the output's size, and to antialias they average whole pixels. Both are less work
than ours.
"""

import ctypes
import functools
import itertools
from collections.abc import Callable
from ctypes import c_float, c_int, c_void_p

import cv2
import numpy as np

import visionops
from bench import content, ipp_jobs, native
from bench.arrays import aligned, empty
from bench.harness import Case, Peer, Row

WIDTH, HEIGHT = 1920, 1080
SIDE, INNER_ROWS = 640, 360
CROP_WIDTH, CROP_HEIGHT, BOXES = 128, 256, 32
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
GAINS, BIASES = 1 / (255 * STD), -MEAN / STD
NORMALISED = {"mean": tuple(MEAN), "std": tuple(STD)}
LIBYUV_BILINEAR, LIBYUV_BOX = 2, 3


class Job(ctypes.Structure):
    _fields_ = (
        ("planes", c_void_p * 3),
        ("sizes", c_int * 4),
        ("filter", c_int),
        ("gains", c_float * 3),
        ("biases", c_float * 3),
        ("scratch", c_void_p),
    )


def planes_of(video_format: str) -> list[np.ndarray]:
    """The photo in BT.601, which is the only matrix that OpenCV has."""
    rgb = content.photo(WIDTH, HEIGHT, 3)
    if video_format == "RGB":
        return [rgb]
    if video_format == "YUY2":
        pixels = aligned(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_YUY2))
        return [pixels, pixels.reshape(HEIGHT, WIDTH // 2, 4)]
    luma, chroma = np.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420), [HEIGHT])
    chroma = list(chroma.reshape(2, HEIGHT // 2, WIDTH // 2))
    return [
        aligned(p) for p in [luma, *(chroma if video_format == "I420" else [np.dstack(chroma)])]
    ]


def frame_of(video_format: str, planes: list[np.ndarray]) -> np.ndarray | visionops.Yuv:
    if video_format == "RGB":
        return planes[0]
    planes = planes[:1] if video_format == "YUY2" else planes
    return visionops.Yuv(planes, video_format, "bt601", chroma_site="jpeg")


def libyuv(
    name: str, planes: list[np.ndarray], boxes: np.ndarray, count: int, dst: np.ndarray, mode: int
) -> Callable:
    """A function of peers/tensor.c. `count` is that of the boxes, or of a letterbox's rows."""
    height, width = dst.shape[1:3] if dst.dtype == np.uint8 else dst.shape[2:]
    scratch = empty((2, HEIGHT, WIDTH, 4), np.uint8)
    pointers = tuple(plane.ctypes.data for plane in planes)
    job = Job(pointers, (WIDTH, HEIGHT, width, height), mode, tuple(GAINS), tuple(BIASES))
    job.scratch, job.arrays = scratch.ctypes.data, (planes, scratch)
    native.libyuv()
    function = getattr(native.load("tensor", "-lyuv"), name)
    return native.bound(function, job, boxes, count, dst, result=dst)


class OpenCV:
    """Its steps for one size of output, with every array made beforehand."""

    def __init__(self, width: int, height: int, antialias: bool) -> None:
        self.half = width // 2, height // 2
        self.mode = cv2.INTER_AREA if antialias else cv2.INTER_LINEAR
        self.rgb = empty((height, width, 3), np.uint8)
        self.channels = list(empty((3, height, width), np.uint8))
        self.yuv = empty((height * 3 // 2, width), np.uint8)
        self.whole = empty((HEIGHT, WIDTH, 3), np.uint8)

    def resize(self, src: np.ndarray, dst: np.ndarray) -> None:
        cv2.resize(src, dst.shape[1::-1], dst, interpolation=self.mode)

    def scale_then_convert(self, video_format: str, planes: list[np.ndarray]) -> None:
        width, height = self.half
        luma, chroma = self.yuv[: 2 * height], self.yuv[2 * height :]
        if video_format == "RGB":
            self.resize(planes[0], self.rgb)
        elif video_format == "YUY2":
            # Scaling YUY2 as pairs of pixels would misplace the luma.
            cv2.cvtColor(planes[0], cv2.COLOR_YUV2RGB_YUY2, self.whole)
            self.resize(self.whole, self.rgb)
        elif video_format == "NV12":
            self.resize(planes[0], luma)
            self.resize(planes[1], chroma.reshape(height, width, 2))
            cv2.cvtColor(self.yuv, cv2.COLOR_YUV2RGB_NV12, self.rgb)
        else:
            for src, dst in zip(planes, [luma, *chroma.reshape(2, height, width)], strict=True):
                self.resize(src, dst)
            cv2.cvtColor(self.yuv, cv2.COLOR_YUV2RGB_I420, self.rgb)

    def normalise(self, dst: np.ndarray) -> None:
        """Python has no convertTo, and of the calls that can stand for it this is the fastest."""
        cv2.split(self.rgb, self.channels)
        for channel, plane, gain, bias in zip(self.channels, dst, GAINS, BIASES, strict=True):
            cv2.addWeighted(channel, gain, channel, 0, bias, plane, cv2.CV_32F)


def same_picture(ours: np.ndarray, theirs: np.ndarray, most: float = 1.5) -> None:
    """The peers differ in chroma and in their filters. A shift by one pixel is further off."""
    difference = np.abs(ours.astype(np.float64) - theirs)
    levels = difference.mean() / (1 if ours.dtype == np.uint8 else GAINS.mean())
    assert levels < most, f"they differ by {levels:.2f} levels on average"


def camera_case(video_format: str, antialias: bool) -> Case:
    planes, top = planes_of(video_format), (SIDE - INNER_ROWS) // 2
    placement = np.array([[0, 0, WIDTH, HEIGHT, 0, top, SIDE, INNER_ROWS]], np.int32)
    ours, by_opencv, by_libyuv = (empty((1, 3, SIDE, SIDE), np.float32) for _ in range(3))
    steps = OpenCV(SIDE, INNER_ROWS, antialias)

    def opencv() -> np.ndarray:
        steps.scale_then_convert(video_format, planes)
        steps.normalise(by_opencv[0, :, top:-top])
        for plane, black in zip(by_opencv[0], BIASES, strict=True):
            plane[:top].fill(black)
            plane[-top:].fill(black)
        return by_opencv

    name, mode = f"from_{video_format.lower()}", LIBYUV_BOX if antialias else LIBYUV_BILINEAR
    method = "area" if antialias else "plain bilinear"
    peers = {
        "OpenCV": opencv,
        "libyuv": libyuv(name, planes, placement, INNER_ROWS, by_libyuv, mode),
        **ipp_jobs.letterbox(
            video_format, planes, method, aligned(ours), INNER_ROWS, GAINS, BIASES
        ),
    }
    frame, out = frame_of(video_format, planes), ours[0]
    options = {"fit": "letterbox", "antialias": antialias, **NORMALISED}
    run = functools.partial(visionops.model_input, frame, (SIDE, SIDE), out=out, **options)
    return Case(
        native.in_turn([run], ours),
        peers,
        native.floor(planes[:1] if video_format == "YUY2" else planes, ours),
        check=same_picture,
    )


def people() -> np.ndarray:
    """Upright boxes of 40 to 140 by 104 to 364 pixels. They are even, as the peers need for YUV."""
    generator = np.random.default_rng(0)
    widths = generator.integers(20, 71, BOXES)
    sizes = 2 * np.stack([widths, np.round(2.6 * widths).astype(int)], axis=-1)
    corners = 2 * generator.integers(0, (np.array([WIDTH, HEIGHT]) - sizes) // 2)
    return np.hstack([corners, sizes]).astype(np.int32)


def with_new_boxes(run: Callable, boxes: np.ndarray) -> Callable:
    """Reverses the boxes before each run. Every item then needs a new plan, and the work stays the
    same. The items come back in their first order, for the check."""
    steps = itertools.cycle([-1, 1])

    def next_frame() -> np.ndarray:
        boxes[:] = boxes[::-1]
        return run()[0][:: next(steps)]

    return next_frame


def crops_case(video_format: str, dtype: type) -> Case:
    planes, is_float = planes_of(video_format), dtype == np.float32
    shape = (3, CROP_HEIGHT, CROP_WIDTH) if is_float else (CROP_HEIGHT, CROP_WIDTH, 3)
    ours, by_opencv, by_libyuv = (empty((BOXES, *shape), dtype) for _ in range(3))
    boxes = people()
    steps = OpenCV(CROP_WIDTH, CROP_HEIGHT, antialias=False)

    def opencv() -> np.ndarray:
        for (x, y, width, height), item in zip(boxes.tolist(), by_opencv, strict=True):
            crops = [
                plane[y // step : (y + height) // step, x // step : (x + width) // step]
                for step, plane in enumerate(planes, 1)
            ]
            if is_float:
                steps.scale_then_convert(video_format, crops)
                steps.normalise(item)
            else:
                steps.resize(crops[0], item)
        return by_opencv

    options = {"box_format": "xywh", "antialias": False, "layout": "hwc", "out": ours}
    options |= NORMALISED if is_float else {"dtype": "uint8", "output_layout": "hwc"}
    frame, moving, size = frame_of(video_format, planes), boxes.copy(), (CROP_HEIGHT, CROP_WIDTH)
    run = functools.partial(visionops.model_crops, frame, moving, size, **options)
    name = f"{'' if is_float else 'byte_'}crops_from_{video_format.lower()}"
    peers = {
        "OpenCV": opencv,
        # To enlarge, libyuv lines up the corner pixels, which moves the others by up to a pixel.
        "libyuv": Peer(
            libyuv(name, planes, boxes, BOXES, by_libyuv, LIBYUV_BILINEAR),
            check=functools.partial(same_picture, most=3),
        ),
        **ipp_jobs.crops(planes, boxes, (CROP_WIDTH, CROP_HEIGHT), aligned(ours), GAINS, BIASES),
    }
    return Case(with_new_boxes(run, moving), peers, native.floor([], ours), check=same_picture)


ROWS = [
    Row(
        "Camera to tensor",
        target=1,
        cases={
            f"{name} 1080p to 640x640, {'antialiased' if antialias else 'plain'}": (
                lambda name=name, antialias=antialias: camera_case(name, antialias)
            )
            for antialias in (True, False)
            for name in ("NV12", "I420", "YUY2")
        },
    ),
    Row(
        "Crops to a batch",
        target=2.5,
        cases={
            "32 new boxes, RGB to 128x256 uint8": lambda: crops_case("RGB", np.uint8),
            "32 new boxes, RGB to 128x256 float32": lambda: crops_case("RGB", np.float32),
            "32 new boxes, NV12 to 128x256 float32": lambda: crops_case("NV12", np.float32),
        },
    ),
]
