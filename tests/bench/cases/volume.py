# SPDX-License-Identifier: LGPL-2.1-or-later
"""Resizing volumes, beside torch. Both sides are called from Python, and allocate their output."""

from functools import partial

import numpy as np
import torch
from torch.nn.functional import interpolate

import visionops
from bench import native
from bench.harness import Case, Row

SCAN, SMALL = (96, 256, 256), (64, 96, 96)


def case(channels, size, new_size, mode, dtype=torch.float32):
    visionops.set_num_threads(1)
    generator = torch.Generator().manual_seed(0)
    volume = torch.randint(0, 256, (1, channels, *size), generator=generator, dtype=dtype)
    ours = partial(visionops.resize_volume, volume, new_size, mode=mode)
    peers = {"torch": partial(interpolate, volume, new_size, mode=mode)}
    if channels > 1:
        last = volume.contiguous(memory_format=torch.channels_last_3d)
        peers["torch (channels last)"] = partial(interpolate, last, new_size, mode=mode)
    floor = native.floor(np.asarray(volume), np.asarray(ours()))
    return Case(ours, peers, floor, tolerance=0 if "nearest" in mode else 255e-4)


ROWS = [
    Row(
        "Resize a volume",
        target=2,
        in_readme=False,
        cases={
            "trilinear, 256x256x96 to 96x96x64": partial(case, 1, SCAN, SMALL, "trilinear"),
            "trilinear, 96x96x64 to 256x256x96": partial(case, 1, SMALL, SCAN, "trilinear"),
            "trilinear, 16 channels, 32 to 64 a side": partial(
                case, 16, (32, 32, 32), (64, 64, 64), "trilinear"
            ),
            "area, 256x256x96 to 96x96x64": partial(case, 1, SCAN, SMALL, "area"),
            "nearest-exact labels, 96x96x64 to 256x256x96": partial(
                case, 1, SMALL, SCAN, "nearest-exact", torch.uint8
            ),
        },
    ),
]
