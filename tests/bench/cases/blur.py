# SPDX-License-Identifier: LGPL-2.1-or-later
"""Box and Gaussian blur. We get only the weights, and the peers use their special functions."""

from functools import partial

import cv2
import numpy as np

from bench import content, ipp, native, ours
from bench.arrays import aligned
from bench.harness import Case, Peer, Row

FORMATS = {"GRAY8": 1, "RGB": 3}


def make_case(src, kernel, peers):
    return Case(ours.correlate(src, kernel), peers, native.floor(src, src), tolerance=1)


def box(channels, side):
    src = content.photo(1920, 1080, channels)
    peers = {"OpenCV": partial(cv2.blur, src, (side, side), aligned(src))}
    return make_case(src, np.full((side, side), side**-2.0), peers | ipp.box_blur(src, side))


def gaussian(channels, sigma):
    """The radius is 4 sigma, as in SciPy and in `fftconv kernel=gaussian:SIGMA`."""
    src, side = content.photo(1920, 1080, channels), 8 * sigma + 1
    taps = cv2.getGaussianKernel(side, sigma)
    blur = partial(cv2.GaussianBlur, src, (side, side), sigma, aligned(src))
    peers = {
        # Its weights have only 8 bits.
        "OpenCV": Peer(blur, tolerance=3),
        "OpenCV (approximate)": Peer(partial(blur, hint=cv2.ALGO_HINT_APPROX), tolerance=3),
        "OpenCV (sepFilter2D)": partial(cv2.sepFilter2D, src, -1, taps, taps, aligned(src)),
        **ipp.gaussian_blur(src, side, sigma),
    }
    return make_case(src, taps * taps.T, peers)


def cases(make, label, values):
    return {
        f"{name}, {label} {value}": partial(make, channels, value)
        for name, channels in FORMATS.items()
        for value in values
    }


ROWS = [
    Row("Box blur, 1080p", target=2, cases=cases(box, "side", (5, 31, 101))),
    Row("Gaussian blur, 1080p", target=4, cases=cases(gaussian, "sigma", (1, 3, 10))),
]
