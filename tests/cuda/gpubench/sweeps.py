# SPDX-License-Identifier: LGPL-2.1-or-later
"""Cases on both sides of the points where `auto` changes method, for fitting its rules."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

import visionops
from gpubench.case import frame
from gpubench.device import Device
from gpubench.pictures import correlate, random_kernel
from references.geometry import random_boxes


@dataclass
class Sweep:
    name: str
    prepare: Callable[[Device, int, str], Callable]
    size: int
    methods: tuple[str, ...]


def convolve(device: Device, side: int, method: str) -> Callable:
    return correlate(device, frame(device, 1), random_kernel(side), method=method)


def blur(device: Device, side: int, method: str) -> Callable:
    row = np.hamming(side) / np.hamming(side).sum()
    return correlate(device, frame(device, 1), np.outer(row, row), method=method)


def sum_boxes(device: Device, count: int, method: str) -> Callable:
    array = frame(device, 1)
    boxes = random_boxes(count, *array.shape[1::-1])
    options = {"box_format": "xywh", "method": method, "layout": "hwc"}
    return partial(visionops.roi_sum, device.upload(array), boxes, **options)


SWEEPS = [
    *(
        Sweep(f"convolution GRAY8 1080p, {n}x{n}", convolve, n, ("direct", "fft"))
        for n in (9, 13, 17, 21, 31)
    ),
    *(
        Sweep(f"blur GRAY8 1080p, {n}x{n}", blur, n, ("direct", "separable", "fft"))
        for n in (5, 9, 31, 63)
    ),
    *(
        Sweep(f"region sums GRAY8 1080p, {n} boxes", sum_boxes, n, ("direct", "integral"))
        for n in (10, 30, 100, 300)
    ),
]
