# SPDX-License-Identifier: LGPL-2.1-or-later
"""LBP rotation in plain NumPy, written from its description alone."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

WEIGHTS = np.array([[1, 2, 4], [8, 0, 16], [32, 64, 128]])
FIRST_ORDER = [0, 1, 3, 6, 2, 7, 5, 4]


def ring(size, radius):
    """The rows and the columns of a ring's cells, clockwise from its top left."""
    low, high = size // 2 - radius, size // 2 + radius
    up, down = range(low, high), range(high, low, -1)
    cells = [(low, x) for x in up] + [(y, high) for y in up]
    cells += [(high, x) for x in down] + [(y, low) for y in down]
    return tuple(np.array(cells).T)


def turn(windows, steps):
    """Turns the last two axes anticlockwise."""
    size, turned = windows.shape[-1], windows.copy()
    for radius in range(1, size // 2 + 1):
        cells = (..., *ring(size, radius))
        turned[cells] = np.roll(windows[cells], -steps * radius, axis=-1)
    return turned


def code(windows):
    middle = windows.shape[-1] // 2
    inner = windows[..., middle - 1 : middle + 2, middle - 1 : middle + 2]
    return ((inner >= inner[..., 1:2, 1:2]) * WEIGHTS).sum(axis=(-2, -1))


def steps_by_pattern():
    """For each pattern (bit p is place p of the ring), the first turn to the smallest code."""
    windows = np.ones((256, 3, 3), int)
    windows[(..., *ring(3, 1))] = np.arange(256)[:, None] >> np.arange(8) & 1
    codes = [code(turn(windows, steps)) for steps in FIRST_ORDER]
    return np.array(FIRST_ORDER, np.uint8)[np.argmin(codes, axis=0)]


def lbp(planes, kernel_size=3, stride=0, padding=0, tie_break="first", output="pixels"):
    """The last two axes are the rows and the columns."""
    size, stride = kernel_size, stride or kernel_size
    padded = np.pad(planes, [(0, 0)] * (planes.ndim - 2) + [(padding, padding)] * 2)
    windows = sliding_window_view(padded, (size, size), (-2, -1))[..., ::stride, ::stride, :, :]
    turns = np.stack([turn(windows, steps) for steps in FIRST_ORDER])
    keys = [code(turns)]
    if output == "codes":
        return keys[0].min(axis=0).astype(np.uint8)
    if tie_break == "invariant":
        for radius in range(1, size // 2 + 1):
            keys.extend(np.moveaxis(turns[(..., *ring(size, radius))], -1, 0))
    best = np.lexsort(keys[::-1], axis=0)[:1]
    chosen = np.take_along_axis(turns, best[..., None, None], axis=0)[0]
    *outer, rows, columns = chosen.shape[:-2]
    tiled = chosen.swapaxes(-3, -2).reshape(*outer, rows * size, columns * size)
    if stride != size:
        return tiled
    padded[..., : rows * size, : columns * size] = tiled
    return padded
