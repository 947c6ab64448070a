# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the elements add to their kernels, and how their cost grows."""

import itertools
import os
import shlex
import subprocess
import tempfile
import time

import numpy as np

from bench import content, ours, stream
from bench.arrays import aligned
from bench.cases.confmat import counter, street_labels
from bench.harness import Comparison, best_times
from bench.scaling import SECONDS, label_maps, random_kernel
from bench.stream import as_property
from references.geometry import about_centre, random_boxes

FULL_HD = (1920, 1080)


def grey_stream(launch, size):
    return stream.prepare(f"{launch} n-threads=1", "GRAY8", size, [content.photo(*size)])


def within_allowance(name, element, kernel):
    return Comparison(name, element, kernel, at_most=1.05 + 10e-6 / kernel)


def element_overhead():
    """Element overhead: a GRAY8 frame against the same work from Python"""
    for size in ((320, 240), FULL_HD):
        grey, third = content.photo(*size), (size[0] // 3, size[1] // 3)
        boxes, weights = random_boxes(10, *size), random_kernel(7)
        kernels = {
            "regionresize width={} height={}".format(*third): ours.resize(grey, third),
            "affinewarp angle=30": ours.warp(grey, about_centre(size, 30)),
            f"roisum rois={as_property(boxes)}": ours.roi_sum(grey, boxes),
            f"fftconv kernel={as_property(weights)}": ours.correlate(grey, weights),
            "lbprotate": ours.lbp_rotate(grey),
        }
        for launch, kernel in kernels.items():
            times = best_times([grey_stream(launch, size), kernel], SECONDS)
            yield within_allowance("{}, {}x{}".format(launch.split()[0], *size), *times)

        # It has a thread of its own, so both sides do many frames, timed by the wall clock.
        maps, count = label_maps(*size, 19), 50
        element = stream.prepare(
            "segconfmat num-classes=19 n-threads=1", "GRAY8", size, maps, count
        )
        kernel = counter(19, *maps)
        runs = [element, lambda kernel=kernel, count=count: [kernel() for _ in range(count)]]
        times = np.divide(best_times(runs, SECONDS, time.perf_counter), count)
        yield within_allowance("segconfmat, {}x{}".format(*size), *times)


def log_paths(folder):
    """With no file behind it, a log costs only its text, and nothing of the file system's."""
    os.symlink(os.devnull, f"{folder}/null.csv")
    return {
        "JSON": f"{folder}/s.jsonl",
        "CSV": f"{folder}/s.csv",
        "JSON, discarded": os.devnull,
        "CSV, discarded": f"{folder}/null.csv",
    }


def element_options():
    """Element options: a 1080p GRAY8 frame with the option against one without"""
    boxes = as_property(random_boxes(1000, *FULL_HD))
    with tempfile.TemporaryDirectory() as folder:
        for name, launch, option, limit in [
            (
                "affinewarp, a new matrix each frame",
                "affinewarp angle=30",
                "random-angle=0,0.1",
                1.05,
            ),
            *(
                (f"roisum, 1,000 boxes to {name}", f"roisum rois={boxes}", f"location={path}", 2)
                for name, path in log_paths(folder).items()
            ),
        ]:
            runs = [grey_stream(f"{launch} {option}", FULL_HD), grey_stream(launch, FULL_HD)]
            yield Comparison(name, *best_times(runs, SECONDS), at_most=limit)


def scoring_options():
    """Scoring options: `segconfmat` with an option against without, for a 2048x1024 pair"""
    size, count = (2048, 1024), 8
    frames = [aligned(street_labels(frame, *size)) for frame in range(count + 1)]
    pairs = [labels for pair in itertools.pairwise(frames) for labels in pair]
    options = ["view=errors", "boundary-ratio=0.02", "consistency-frames=8"]
    launch = "segconfmat num-classes=12 n-threads=1"
    runs = [stream.prepare(f"{launch} {o}", "GRAY8", size, pairs, count) for o in ["", *options]]
    plain, *times = np.divide(best_times(runs, 3 * SECONDS, time.process_time), count)
    for option, seconds in zip(options, times, strict=True):
        yield Comparison(f"`{option}`", seconds, plain, at_most=6)


def blur_in_boxes():
    """Blur in boxes: `fftconv apply-to=boxes` against the whole frame, for 1080p NV12"""
    frames = [content.photo(1920, 1620)]  # as many bytes as such a frame has
    # The limit is a tenth for copying the frame, plus four times the share of the area. Boxes as
    # small as these are less than half of what a kernel reads for them.
    shares = {"1%": (2, 0.14), "4%": (8, 0.26), "16%": (32, 0.74)}
    places = [(40 + 235 * (i % 8), 50 + 260 * (i // 8), 72, 144) for i in range(32)]
    for kernel in ("gaussian:6", "disk:15"):
        blur = f"fftconv kernel={kernel} n-threads=1"
        launches = [
            f"regionattach rois={as_property(places[:count])} ! {blur} apply-to=boxes"
            for count, _ in shares.values()
        ]
        runs = [stream.prepare(launch, "NV12", FULL_HD, frames) for launch in [blur, *launches]]
        whole, *times = best_times(runs, SECONDS)
        for (share, (count, limit)), seconds in zip(shares.items(), times, strict=True):
            name = f"`{kernel}`, {count} boxes that cover {share}"
            yield Comparison(name, seconds, whole, at_most=limit)


def stream_with_boxes(folder, count, log):
    size, path = (320, 240), f"{folder}/{count}.csv"
    np.savetxt(path, random_boxes(count, *size), "%d", ",")
    launch = f"regionattach location={path} ! affinewarp angle=10 n-threads=1"
    return grey_stream(f"{launch} {log} ! regionresize width=160 height=160 fit=letterbox", size)


def cost_of_boxes():
    """Cost of boxes: a 320x240 frame through a warp and a letterbox, with ten times the boxes"""
    counts = (100, 1000, 10_000, 100_000)
    with tempfile.TemporaryDirectory() as folder:
        for name, log in (("moved", ""), ("moved and logged", "! regionlog location=/dev/null")):
            times = best_times([stream_with_boxes(folder, n, log) for n in counts], SECONDS)
            for count, fewer, more in zip(counts[1:], times, times[1:], strict=False):
                yield Comparison(
                    f"{name}, {count:,} against {count // 10:,}", more, fewer, at_most=12
                )


def our_chain(width, height):
    stages = [
        "affinewarp angle=10",
        f"regionresize width={width // 2} height={height // 2}",
        "fftconv kernel=gaussian:1.2",
        "lbprotate",
        "roisum",
    ]
    box = as_property([(width // 4, height // 4, width // 3, height // 3)])
    return " ! ".join([f"regionattach rois={box}", *(f"{s} n-threads=1" for s in stages)])


def cost_of_process(launch):
    return cost_of_command(["gst-launch-1.0", "--quiet", *shlex.split(launch)])


def cost_of_command(command, status=0):
    """CPU seconds and peak bytes. A child of our own would start at this large process's peak."""
    timed = ["time", "--format=%U %S %M", *command]
    done = subprocess.run(timed, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    user, system, kibibytes = np.array(done.stderr.split()[-3:], float)
    return user + system, kibibytes * 1024


def stream_length():
    """Stream length: 30,000 frames of 96x64 against 3,000, for a whole process, best of three"""
    caps = stream.video_caps("GRAY8", 96, 64)
    source = f"videotestsrc pattern=ball num-buffers=1 ! {caps} ! imagefreeze num-buffers={{0}}"
    pipelines = {
        "five-element chain": f"{source} ! {our_chain(96, 64)} ! fakesink",
        "segconfmat": f"segconfmat name=m ! fakesink {source} ! m.pred {source} ! m.truth",
    }
    for name, launch in pipelines.items():
        rounds = [[cost_of_process(launch.format(n)) for n in (30_000, 3000)] for _ in range(3)]
        long, short = np.min(rounds, axis=0)
        yield Comparison(f"{name}, time", long[0], short[0], at_most=12)
        yield Comparison(f"{name}, peak memory", long[1], short[1], at_most=1.05, in_bytes=True)


GROUPS = [
    element_overhead,
    element_options,
    scoring_options,
    blur_in_boxes,
    cost_of_boxes,
    stream_length,
]
