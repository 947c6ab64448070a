# SPDX-License-Identifier: LGPL-2.1-or-later
"""LBP rotation. No library has it, so the peers are what a user would write."""

import numpy as np

from bench import content, native, ours
from bench.arrays import aligned, as_nhwc
from bench.harness import Case, Row
from references import lbp as lbp_reference

STEPS = lbp_reference.steps_by_pattern()


def plain_c(src):
    library, dst = native.load("lbp"), aligned(src)
    if src.dtype == np.float32:
        width = src.shape[-1]
        return native.bound(
            library.rotate_f32, src, dst, width, src.size // width, STEPS, result=dst
        )
    _, height, width, channels = as_nhwc(src, "hwc").shape
    return native.bound(library.rotate_u8, src, dst, width, height, channels, STEPS, result=dst)


def numpy_blends(src, layout):
    """Turns the ring by 1, 2 and 4 places where the step count has that bit."""
    dst = aligned(src)
    before, after = as_nhwc(src, layout), as_nhwc(dst, layout)
    cells = [np.s_[:, y::3, x::3] for y, x in zip(*lbp_reference.ring(3, 1), strict=True)]

    def run():
        ring, centre = [before[cell].copy() for cell in cells], before[:, 1::3, 1::3].copy()
        steps = STEPS[sum((place >= centre).view(np.uint8) << p for p, place in enumerate(ring))]
        for places in (1, 2, 4):
            moves = steps & places != 0
            ring = [np.where(moves, ring[(p + places) % 8], ring[p]) for p in range(8)]
        for cell, place in zip(cells, ring, strict=True):
            after[cell] = place
        after[:, 1::3, 1::3] = centre
        return dst

    return run


def case(src, layout="hwc"):
    return Case(
        ours=ours.lbp_rotate(src, layout=layout),
        peers={"plain C": plain_c(src), "NumPy": numpy_blends(src, layout)},
        floor=native.floor(src, src),
    )


ROWS = [
    Row(
        "LBP rotation",
        target=7,
        cases={
            "1080p GRAY8": lambda: case(content.photo(1920, 1080)),
            "1080p RGB": lambda: case(content.photo(1920, 1080, 3)),
            "float32 128x3x33x33": lambda: case(content.patches(128, 3, 33, 33), "chw"),
        },
    )
]
