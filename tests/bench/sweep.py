# SPDX-License-Identifier: LGPL-2.1-or-later
"""Looks for cliffs: a choice that costs over twice as much a sample as the next cheaper one,
with all else equal. Some lie in the work itself: a filter against a copy, or twice the bytes.
"""

import itertools
from collections import defaultdict
from functools import partial

import numpy as np

import visionops
from bench import content, ours, stream
from bench.arrays import aligned
from bench.cases.confmat import VOID, counter
from bench.harness import best_times
from bench.scaling import label_maps, random_kernel
from references.geometry import about_centre, random_boxes

CLIFF = 2
WIDTH, HEIGHT = SIZE = 517, 291

SCALES = [0.13, 0.37, 0.81, 1.7]
NEAREST = ["nearest", "nearest-exact"]
FILTERS = ["bilinear", "bicubic", "lanczos", "area"]
WARP_MODES, BORDERS = ["bilinear", "bicubic", "nearest"], ["constant", "reflect101"]
PICTURES = {
    "type": ["uint8", "uint16", "float32"],
    "channels": ["1 hwc", "2 hwc", "3 hwc", "4 hwc", "7 hwc", "19 hwc", "3 chw"],
}
VIDEO_FORMATS = (
    "GRAY8 GRAY16_LE RGB BGR RGBx BGRx xRGB xBGR RGBA BGRA ARGB ABGR RGBP BGRP GBR"
    " I420 YV12 Y42B Y444 NV12 NV21 YUY2 UYVY P010_10LE I420_10LE"
)


def on_picture(prepare):
    """Gives `prepare` a picture in place of the first two choices. A sample is one in or out."""

    def make(dtype, channels, *choices):
        count, layout = channels.split()
        src = content.photo(*SIZE, int(count), np.dtype(dtype), layout)
        run = prepare(src, layout, *choices)
        # Nearest sampling passes over most of a source that it shrinks.
        skips, written = any(choice in NEAREST for choice in choices), np.size(run())
        return run, written + (min(written, src.size) if skips else src.size)

    return make


@on_picture
def resizing(src, layout, method, scale):
    size = round(WIDTH * scale), round(HEIGHT * scale)
    return ours.resize(src, size, method, layout=layout)


@on_picture
def warping(src, layout, method, angle, border):
    matrix = about_centre(SIZE, angle, 0.9)
    return ours.warp(src, matrix, layout=layout, mode=method, border=border)


@on_picture
def summing(src, layout, boxes, variance):
    if not variance:
        return ours.roi_sum(src, random_boxes(boxes, *SIZE), layout)
    options = {"box_format": "xywh", "layout": layout}
    return partial(visionops.roi_variance, src, random_boxes(boxes, *SIZE), **options)


@on_picture
def convolving(src, layout, side):
    return ours.correlate(src, random_kernel(side), layout=layout)


@on_picture
def rotating(src, layout, size, option):
    return ours.lbp_rotate(src, layout=layout, kernel_size=size, **LBP_OPTIONS[option])


def counting(truth_type, pred_type, classes):
    truth, pred = label_maps(*SIZE, min(classes, VOID))
    maps = aligned(truth.astype(truth_type)), aligned(pred.astype(pred_type))
    return counter(classes, *maps), truth.size


def element_on_format(element):
    def make(video_format):
        # Bytes below 4 are valid samples at any depth.
        frame = content.photo(WIDTH + 8, HEIGHT + 2, 4) >> 6
        run = stream.prepare(f"{element} n-threads=1", video_format, SIZE, [frame])
        return run, run.frame_bytes // (2 if video_format.endswith("LE") else 1)

    return make, {"format": VIDEO_FORMATS.split()}


LBP_OPTIONS = {
    "default": {},
    **{f"stride {stride}": {"stride": stride} for stride in (1, 2, 4)},
    "padding": {"padding": 1},
    "invariant": {"tie_break": "invariant"},
    "dense codes": {"output": "codes", "stride": 1},
}
LABEL_TYPES = ["uint8", "uint16"]

# For each name: a function of the choices that gives a callable and its samples, and the choices.
SWEEPS = {
    "resize": (resizing, PICTURES | {"method": FILTERS, "scale": SCALES}),
    "resize nearest": (resizing, PICTURES | {"method": NEAREST, "scale": SCALES}),
    "warp": (
        warping,
        PICTURES | {"method": WARP_MODES, "angle": [1, 47, 90], "border": BORDERS},
    ),
    "roisum": (summing, PICTURES | {"boxes": [10, 30, 100], "variance": [False, True]}),
    "conv": (convolving, PICTURES | {"side": [3, 4, 5, 7, 10, 15, 33]}),
    "confmat": (counting, {"truth": LABEL_TYPES, "pred": LABEL_TYPES, "classes": [19, 150, 999]}),
    "lbp": (rotating, PICTURES | {"size": [3, 5, 7], "option": LBP_OPTIONS}),
    "regionresize": element_on_format("regionresize width=200 height=120"),
    "affinewarp": element_on_format("affinewarp angle=30"),
    "roisum element": element_on_format("roisum grid=8x6"),
    "fftconv": element_on_format("fftconv kernel=disk:3"),
    "lbprotate": element_on_format("lbprotate"),
}


def measure(make, *cases):
    """Nanoseconds a sample for each set of choices, timed in turns."""
    runs, samples = zip(*(make(*choices) for choices in cases), strict=True)
    return np.array(best_times(runs, seconds=0)) * 1e9 / samples


def steps(costs, axis):
    """Along one axis, with all else equal: each set of choices, and the next cheaper one."""
    lines = defaultdict(list)
    for choices in sorted(costs, key=costs.get):
        lines[choices[:axis] + choices[axis + 1 :]].append(choices)
    return [pair for line in lines.values() for pair in itertools.pairwise(line)]


def sweep(name):
    make, axes = SWEEPS[name]
    costs = {c: measure(make, c)[0] for c in itertools.product(*axes.values())}
    low, middle, high = np.percentile(list(costs.values()), [0, 50, 100])
    print(f"{name}: {len(costs)} cases, {low:.2f} to {high:.2f} ns a sample, median {middle:.2f}")
    for axis, axis_name in enumerate(axes):
        cliffs = defaultdict(list)
        for cheaper, dearer in steps(costs, axis):
            if costs[dearer] > CLIFF * costs[cheaper]:
                # Once more, side by side, in case it was the machine that was slow.
                ratio = np.divide(*measure(make, dearer, cheaper))
                if ratio > CLIFF:
                    cliffs[dearer[axis]].append((ratio, dearer, cheaper))
        for choice, found in cliffs.items():
            ratio, dearer, cheaper = max(found, key=lambda cliff: cliff[0])
            print(
                f"  {axis_name} {choice}: cliffs {len(found)}, the worst {ratio:.1f}x"
                f" {cheaper[axis]} at {dearer}, {costs[dearer]:.2f} ns",
                flush=True,
            )
