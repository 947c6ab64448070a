# SPDX-License-Identifier: LGPL-2.1-or-later
"""Region sums. The peers sum a few boxes one by one, and many from an integral image."""

from functools import partial

import cv2
import numpy as np

from bench import content, ipp, ipp_jobs, native, ours
from bench.arrays import aligned, as_nhwc, empty
from bench.harness import Case, Peer, Row
from references.geometry import random_boxes

MOST_BOXES_ONE_BY_ONE = 100


def sum_elems(src, boxes):
    views = [src[y : y + height, x : x + width] for x, y, width, height in boxes]
    channels = as_nhwc(src, "hwc").shape[-1]
    return Peer(
        lambda: [cv2.sumElems(view) for view in views],
        convert=lambda sums: np.array(sums)[:, :channels],
    )


def opencv_integral(src, table):
    return partial(cv2.integral, src, table, cv2.CV_32S if table.dtype == np.int32 else cv2.CV_64F)


def integral(images, boxes, bind_integral=opencv_integral):
    """The images are interleaved, and have some of the channels each. They share one table."""
    _, height, width, channels = as_nhwc(images[0], "hwc").shape
    library = native.load("roisum")
    if images[0].dtype == np.float32:
        dtype, look_up = np.float64, library.look_up_f64
    else:
        dtype, look_up = np.int32, library.look_up_i32
    table = empty((height + 1, width + 1, *images[0].shape[2:]), dtype)
    sums = empty((len(images), len(boxes), channels), np.float64)
    look_ups = [native.bound(look_up, table, width, channels, boxes, len(boxes), s) for s in sums]
    integrals = [bind_integral(image, table) for image in images]
    steps = [step for pair in zip(integrals, look_ups, strict=True) for step in pair]
    return Peer(native.in_turn(steps, sums), convert=np.hstack)


def video_case(channels, count):
    src, boxes = content.photo(1920, 1080, channels), random_boxes(count, 1920, 1080)
    peers = {"OpenCV (integral)": integral([src], boxes)}
    if count <= MOST_BOXES_ONE_BY_ONE:
        peers["OpenCV (sumElems)"] = sum_elems(src, boxes)
        peers |= ipp_jobs.box_sums(src, boxes)
    if ipp.AVAILABLE:
        planes = [aligned(plane) for plane in np.atleast_3d(src).transpose(2, 0, 1)]
        peers["IPP (integral)"] = integral(planes, boxes, ipp_jobs.integral)
    run = ours.roi_sum(src, boxes)
    return Case(ours=run, peers=peers, floor=native.floor([src, boxes], run()))


def feature_map_case():
    src, boxes = content.patches(1, 256, 64, 64)[0], random_boxes(1000, 64, 64)

    def interleaved(channels):
        return [aligned(part.transpose(1, 2, 0)) for part in src.reshape(-1, channels, 64, 64)]

    run = ours.roi_sum(src, boxes, layout="chw")
    return Case(
        ours=run,
        peers={
            "OpenCV (integral)": integral(list(src), boxes),
            "OpenCV (integral, 4 channels)": integral(interleaved(4), boxes),
            "OpenCV (integral, 64 channels)": integral(interleaved(64), boxes),
        },
        floor=native.floor(src, run()),
    )


ROWS = [
    Row(
        "Region sums",
        target=3,
        cases={
            f"1080p {name}, {count:,} boxes": lambda c=channels, n=count: video_case(c, n)
            for name, channels in (("GRAY8", 1), ("RGB", 3))
            for count in (10, 1000, 100_000)
        }
        | {"float32 256x64x64, 1,000 boxes": feature_map_case},
    )
]
