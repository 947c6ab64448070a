# SPDX-License-Identifier: LGPL-2.1-or-later
"""Cases on both sides of the points where `auto` changes method, for fitting its rules."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from binding import conv, roisum
from gpubench.case import frame
from gpubench.device import Device
from gpubench.pictures import random_kernel


@dataclass
class Sweep:
    name: str
    prepare: Callable[[Device, int, str], Callable]
    size: int
    methods: tuple[str, ...]


def convolve(device: Device, side: int, method: str) -> Callable:
    return conv.prepare(
        frame(device, 1), random_kernel(side), method=method, context=device.context
    )


def blur(device: Device, side: int, method: str) -> Callable:
    row = np.hamming(side) / np.hamming(side).sum()
    return conv.prepare(frame(device, 1), np.outer(row, row), method=method, context=device.context)


def sum_boxes(device: Device, count: int, method: str) -> Callable:
    array = frame(device, 1)
    boxes = roisum.random_boxes(count, *array.shape[1::-1])
    return roisum.prepare(array, boxes, method=method, context=device.context)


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
