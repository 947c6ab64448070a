# SPDX-License-Identifier: LGPL-2.1-or-later
"""What must hold for any size, format and parameters, tried on seeded random ones."""

import pickle
import subprocess
import sys
from os import environ
from pathlib import Path

import definitions as d
import numpy as np
import pytest
from pipeline import run, table, tensor_caps, through, video_caps

CASES = 40
RESIZE_METHODS = ["bilinear", "bicubic", "lanczos", "area", "nearest-exact", "nearest"]
WARP_METHODS = ["bilinear", "bicubic", "nearest"]
SELF_BORDERS = ["replicate", "reflect", "reflect101", "wrap"]
OPAQUE = [name for name in d.FORMATS if "A" not in name.removeprefix("GRAY")]
FULL_PLANES = [*d.GREY_AND_RGB, "Y444"]


class Draw:
    """One case's random choices. A third of the sides are tiny, as faults gather there."""

    def __init__(self, seed):
        self.seed, self.generator = seed, np.random.default_rng(seed)

    def whole(self, low, high):
        return int(self.generator.integers(low, high + 1))

    def real(self, low, high):
        return round(self.generator.uniform(low, high), 3)

    def one_of(self, choices):
        return choices[self.whole(0, len(choices) - 1)]

    def side(self, most=150):
        return self.whole(1, self.one_of([4, most, most]))

    def video(self, formats, width=None, height=None):
        caps = video_caps(self.one_of(formats), width or self.side(), height or self.side())
        return d.noise_frame(caps, self.seed), caps

    def video_or_tensor(self, width, height):
        if self.whole(0, 2):
            return self.video(OPAQUE, width, height)
        shape, layout = (
            (self.whole(1, 2), self.whole(1, 6), height, width),
            self.one_of(["chw", "hwc"]),
        )
        tensor = d.to_layout(d.noise_tensor(shape, self.one_of(d.TYPES), self.seed), layout)
        return tensor, tensor_caps(tensor, layout)

    def regionresize(self):
        return (
            f"regionresize width={self.side()} height={self.side()} "
            f"method={self.one_of(RESIZE_METHODS)} antialias={self.whole(0, 1)}"
        )

    def affinewarp(self):
        """Never nearest, whose ties may fall either way."""
        return (
            f"affinewarp angle={self.real(-180, 180)} scale={self.real(0.3, 3)} "
            f"shear-x={self.real(-30, 30)} translate-y={self.real(-20, 20)} "
            f"method={self.one_of(WARP_METHODS[:2])} border={self.one_of(SELF_BORDERS)}"
        )

    def fftconv(self):
        kernels = [
            f"gaussian:{self.real(0.3, 4)}",
            f"box:{self.whole(1, 12)}",
            f"disk:{self.real(0, 9)}",
            f"motion:{self.whole(1, 15)},{self.whole(0, 180)}",
        ]
        return (
            f"fftconv kernel={self.one_of(kernels)} border={self.one_of(SELF_BORDERS)} "
            f"method={self.one_of(['auto', 'direct', 'fft'])}"
        )

    def lbprotate(self):
        return (
            f"lbprotate kernel-size={self.one_of([3, 5, 7])} "
            f"tie-break={self.one_of(['first', 'invariant'])}"
        )


PIXEL_OPERATIONS = [Draw.regionresize, Draw.affinewarp, Draw.fftconv, Draw.lbprotate]
each_operation = pytest.mark.parametrize("operation", PIXEL_OPERATIONS, ids=lambda f: f.__name__)


def draws(count=CASES):
    return map(Draw, range(count))


def assert_same(got, want, *case):
    assert all(np.array_equal(a, b) for a, b in zip(got, want, strict=True)), case


@each_operation
def test_threads_change_no_bit(operation):
    for draw in draws(8):
        frame, caps = draw.video_or_tensor(draw.whole(300, 600), draw.whole(300, 400))
        line = operation(draw)
        several = through(f"{line} n-threads={draw.whole(2, 7)}", frame, caps)
        assert_same(several, through(f"{line} n-threads=1", frame, caps), line, caps)


def through_scalar_code(cases):
    """In another process, as the choice is made once."""
    program = (
        "import pickle, sys; from pipeline import through; "
        "pickle.dump([through(*case) for case in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", program],
        input=pickle.dumps(cases),
        cwd=Path(__file__).parent,
        env=environ | {"VISIONOPS_CPU": "scalar"},
        timeout=300,
    )
    return pickle.loads(output)


def test_scalar_code_agrees():
    """Each side may be off the definition by the tolerance, and lbprotate has none."""
    cases = [
        (operation(draw), *draw.video_or_tensor(draw.side(), draw.side()))
        for operation in PIXEL_OPERATIONS
        for draw in draws()
    ]
    for (line, frame, caps), scalar in zip(cases, through_scalar_code(cases), strict=True):
        for got, want in zip(through(line, frame, caps), scalar, strict=True):
            tolerance = {1: 1, 2: 2, 4: 1e-4 * np.abs(frame[0]).max()}[want.itemsize]
            allowed = 0 if line.startswith("lbprotate") else 2 * tolerance
            assert np.abs(got - want.astype(float)).max() <= allowed, (line, caps)


@each_operation
def test_a_flat_frame_stays_flat(operation):
    for draw in draws():
        noise, caps = draw.video(OPAQUE)
        frame, line = [np.full_like(plane, plane[0, 0]) for plane in noise], operation(draw)
        for got, plane in zip(through(line, frame, caps), frame, strict=True):
            allowed = 2 if got.itemsize == 2 else 0
            assert np.abs(got - float(plane[0, 0])).max() <= allowed, (line, caps)


@pytest.mark.parametrize(
    ("step", "times"),
    [("flip=horizontal", 2), ("flip=vertical", 2), ("flip=both", 2), ("angle=90 expand=true", 4)],
)
def test_flips_and_quarter_turns_come_back(step, times):
    for draw in draws(CASES // 2):
        frame, caps = draw.video(FULL_PLANES)
        line = " ! ".join([f"affinewarp {step} method={draw.one_of(WARP_METHODS)}"] * times)
        assert_same(through(line, frame, caps), frame, line, caps)


def test_nearest_undoes_a_whole_enlargement():
    for draw in draws():
        width, height = draw.side(), draw.side()
        frame, caps = draw.video(FULL_PLANES, width, height)
        resize = "regionresize method=nearest-exact width={} height={}"
        larger = resize.format(width * draw.whole(1, 4), height * draw.whole(1, 4))
        line = f"{larger} ! {resize.format(width, height)}"
        assert_same(through(line, frame, caps), frame, line, caps)


def test_invariant_patterns_are_turned_once_and_for_all():
    for draw in draws():
        frame, caps = draw.video(d.FORMATS)
        line = f"lbprotate kernel-size={draw.one_of([3, 5, 7])} tie-break=invariant"
        once = through(line, frame, caps)
        assert_same(through(line, once, caps), once, line, caps)


def test_the_cells_of_a_grid_add_up_to_the_whole():
    for draw in draws():
        frame, caps = draw.video(FULL_PLANES)
        method = draw.one_of(["auto", "direct", "integral"])
        line = f"roisum grid={draw.side(20)}x{draw.side(20)} method={method}"
        (results,) = run(line, [frame], caps).messages
        sums = table(results, "sums").reshape(-1, len(frame)).sum(axis=0)
        assert list(sums) == [plane.sum() for plane in frame], (line, caps)
