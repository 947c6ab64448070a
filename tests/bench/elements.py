"""What the elements add to their kernels, and whole pipelines beside GStreamer's own."""

import math
import os
import shlex
import subprocess
import tempfile
import time

import numpy as np

from bench import content, stream
from bench.cases.confmat import VOID
from bench.harness import Comparison, best_times
from bench.scaling import SECONDS, label_maps, random_kernel
from binding import conv, lbp, resize, roisum, warp
from binding.confmat import ConfusionMatrix
from binding.core import aligned

FULL_HD = (1920, 1080)
# More than any cache holds, so that each frame comes from memory.
COLD_BYTES = 200 << 20


def as_property(rows):
    return '"' + ";".join(",".join(map(str, row)) for row in rows) + '"'


def grey_stream(launch, size):
    return stream.prepare(f"{launch} n-threads=1", "GRAY8", size, [content.photo(*size)])


def within_allowance(name, element, kernel):
    return Comparison(name, element, kernel, at_most=1.05 + 10e-6 / kernel)


def element_overhead():
    """Element overhead: a GRAY8 frame against its kernel alone; 5% and 10 µs are allowed"""
    for size in ((320, 240), FULL_HD):
        grey, third = content.photo(*size), (size[0] // 3, size[1] // 3)
        boxes, weights = roisum.random_boxes(10, *size), random_kernel(7)
        kernels = {
            "regionresize width={} height={}".format(*third): resize.prepare(grey, *third),
            "affinewarp angle=30": warp.prepare(grey, warp.about_centre(size, 30)),
            f"roisum rois={as_property(boxes)}": roisum.prepare(grey, boxes),
            f"fftconv kernel={as_property(weights)}": conv.prepare(grey, weights),
            "lbprotate": lbp.prepare(grey),
        }
        for launch, kernel in kernels.items():
            times = best_times([grey_stream(launch, size), kernel], SECONDS)
            yield within_allowance("{}, {}x{}".format(launch.split()[0], *size), *times)

        # It has a thread of its own, so both sides do many frames, timed by the wall clock.
        maps, count = label_maps(*size, 19), 50
        element = stream.prepare(
            "segconfmat num-classes=19 n-threads=1", "GRAY8", size, maps, count
        )
        kernel = ConfusionMatrix(19, VOID).prepare(*maps)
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
    boxes = as_property(roisum.random_boxes(1000, *FULL_HD))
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


def stream_with_boxes(folder, count, log):
    size, path = (320, 240), f"{folder}/{count}.csv"
    np.savetxt(path, roisum.random_boxes(count, *size), "%d", ",")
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


def stock_chain(width, height):
    return (
        f"rotate angle={math.radians(10)} ! videoscale method=bilinear2 n-threads=1"
        f" ! video/x-raw,width={width // 2},height={height // 2} ! gaussianblur sigma=1.2"
    )


def five_element_chain():
    """Five-element chain: `rotate ! videoscale ! gaussianblur` against our five, a frame"""
    for size in (FULL_HD, (3840, 2160)):
        frame = content.photo(*size, 4)
        cold = [aligned(frame) for _ in range(COLD_BYTES // frame.nbytes)]
        # gaussianblur takes only AYUV. RGBx has as many samples, so neither side converts.
        for name, frames in (("one frame repeated", [frame]), ("cold frames", cold)):
            stock = stream.prepare(stock_chain(*size), "AYUV", size, frames[::-1])
            ours = stream.prepare(our_chain(*size), "RGBx", size, frames)
            times = best_times([stock, ours], SECONDS)
            yield Comparison("{}x{}, {}".format(*size, name), *times, at_least=1)


def cost_of_process(launch):
    """CPU seconds and peak bytes. A child of our own would start at this large process's peak."""
    command = ["time", "--format=%U %S %M", "gst-launch-1.0", "--quiet", *shlex.split(launch)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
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


GROUPS = [element_overhead, element_options, cost_of_boxes, five_element_chain, stream_length]
