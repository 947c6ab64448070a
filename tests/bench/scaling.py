# SPDX-License-Identifier: LGPL-2.1-or-later
"""How the kernels' time follows threads, size, class count and the choice of method."""

import time

import numpy as np

import visionops
from bench import content, ours
from bench.arrays import aligned
from bench.cases.confmat import counter, real_maps
from bench.harness import Comparison, best_times
from references.geometry import about_centre, random_boxes

SECONDS = 1.0


def random_kernel(side):
    kernel = np.random.default_rng(0).random((side, side))
    return kernel / kernel.sum()


def label_maps(width, height, classes):
    return [aligned(labels) for labels in real_maps(width, height, classes)]


def workloads(width, height):
    """Everyday work for each operation."""
    rgb, size = content.photo(width, height, 3), (width, height)
    return {
        "resize": ours.resize(rgb, (width // 3, height // 3), "bicubic"),
        "warp": ours.warp(rgb, about_centre(size, 30, 0.9)),
        "region sums": ours.roi_sum(rgb, random_boxes(100, *size)),
        "convolution": ours.correlate(rgb, random_kernel(7)),
        "confusion matrix": counter(19, *label_maps(*size, 19)),
        "LBP rotation": ours.lbp_rotate(rgb),
    }


def on_one_thread_and_two(run):
    def on(threads):
        visionops.set_num_threads(threads)
        run()

    times = best_times([lambda: on(1), lambda: on(2)], SECONDS, time.perf_counter)
    visionops.set_num_threads(1)
    return times


def by_thread_count(width, height):
    for name, run in workloads(width, height).items():
        yield f"{name}, {width}x{height}", *on_one_thread_and_two(run)


def two_threads_on_large_work():
    """Two threads on large work: one thread against two, by the wall clock"""
    for name, one, two in by_thread_count(3840, 2160):
        yield Comparison(name, one, two, at_least=1.7)
    # What the memory allows: a shift by one pixel only copies rows.
    rgb, shift = content.photo(3840, 2160, 3), np.eye(3) + np.eye(3, k=2)
    times = on_one_thread_and_two(ours.warp(rgb, shift))
    yield Comparison("for comparison, a copy of the RGB frame", *times, at_least=1)


def two_threads_on_small_work():
    """Two threads on small work: two threads against one, by the wall clock"""
    for name, one, two in by_thread_count(160, 120):
        yield Comparison(name, two, one, at_most=1.05)


def auto_against_best(name, prepare, methods):
    auto, *times = best_times([prepare(method) for method in ["auto", *methods]], SECONDS / 2)
    best, method = min(zip(times, methods, strict=True))
    return Comparison(f"{name} (best: {method})", auto, best, at_most=1.15)


def automatic_method():
    """Automatic method: `auto` against the best method, 1080p GRAY8"""
    grey = content.photo(1920, 1080)
    for count in (1, 4, 16, 64, 256):
        boxes = random_boxes(count, 1920, 1080)
        yield auto_against_best(
            f"region sums, box count {count}",
            lambda method, boxes=boxes: ours.roi_sum(grey, boxes, method=method),
            ["direct", "integral"],
        )
    for separable, sides in ((False, (3, 7, 9, 11, 15, 21)), (True, (3, 5, 15, 31, 63))):
        for side in sides:
            taper = np.hanning(side + 2)[1:-1]
            kernel = np.outer(taper, taper) / taper.sum() ** 2 if separable else random_kernel(side)
            yield auto_against_best(
                f"convolution, {'Hann window' if separable else 'random'} {side}x{side}",
                lambda method, kernel=kernel: ours.correlate(grey, kernel, method=method),
                ["fft"] + ["direct"] * (side <= 21) + ["separable"] * separable,
            )


def class_count():
    """Class count: 150 classes against 19, on the same label maps"""
    for size in ((512, 256), (2048, 1024)):
        maps = label_maps(*size, 19)
        runs = [counter(classes, *maps) for classes in (150, 19)]
        yield Comparison(f"{size[0]}x{size[1]}", *best_times(runs, SECONDS), at_most=1.3)


def growth():
    """Growth: ten times the pixels (from 1280x720) or the boxes (from 10,000)"""
    large, small = workloads(4048, 2277), workloads(1280, 720)
    for name in large:
        yield Comparison(name, *best_times([large[name], small[name]], SECONDS), at_most=12)
    grey = content.photo(1920, 1080)
    runs = [ours.roi_sum(grey, random_boxes(n, 1920, 1080)) for n in (100_000, 10_000)]
    yield Comparison("region sums, boxes", *best_times(runs, SECONDS), at_most=12)


GROUPS = [
    two_threads_on_large_work,
    two_threads_on_small_work,
    automatic_method,
    class_count,
    growth,
]
