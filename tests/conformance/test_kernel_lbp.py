# SPDX-License-Identifier: LGPL-2.1-or-later
"""LBP rotation against a plain NumPy version, on the scalar code and on this CPU's best."""

import itertools

import numpy as np
import pytest

import visionops
from references import lbp as lbp_reference

SIZES = [3, 5, 7]
TYPES = [np.uint8, np.uint16, np.float32]


def noise(shape, dtype, levels):
    """Few levels make many ties. They span the type, and floats have both signs."""
    low, high = (-1000, 1000) if dtype == np.float32 else (0, np.iinfo(dtype).max)
    return np.random.default_rng(0).choice(np.linspace(low, high, levels), shape).astype(dtype)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("size", SIZES)
def test_equals_numpy(backend, size, dtype):
    modes = [{}, {"tie_break": "invariant"}, {"output": "codes"}]
    geometries = [(None, 0), (None, 2), (1, 1), (2, 0), (8, 3)]
    for mode, (stride, padding), levels in itertools.product(modes, geometries, [2, 200]):
        options = {"kernel_size": size, "stride": stride, "padding": padding, **mode}
        planar = noise((2, 3, 11, 23), dtype, levels)
        want = lbp_reference.lbp(planar, **options)
        got = visionops.lbp_rotate(planar, **options)
        np.testing.assert_array_equal(got, want, str(options), strict=True)
        got = visionops.lbp_rotate(planar.transpose(0, 2, 3, 1).copy(), layout="hwc", **options)
        np.testing.assert_array_equal(got.transpose(0, 3, 1, 2), want, str(options))


def test_every_pattern_equals_numpy(backend):
    """The ring's values all differ, so each output shows which of the tied turns was taken."""
    above = np.arange(256)[:, None] >> np.arange(8) & 1
    windows = np.full((256, 3, 3), 100, np.uint8)
    windows[(..., *lbp_reference.ring(3, 1))] = 100 * above + [3, 1, 7, 0, 5, 6, 2, 4]
    picture = np.hstack(windows)
    for options in [{}, {"tie_break": "invariant"}, {"output": "codes"}]:
        got = visionops.lbp_rotate(picture, **options)
        np.testing.assert_array_equal(got, lbp_reference.lbp(picture, **options))


@pytest.mark.parametrize("size", SIZES)
def test_all_turns_give_one_invariant_output(backend, size):
    values = np.array([np.nan, -np.nan, -0.0, 0.0, 1, -np.inf], np.float32)
    windows = np.random.default_rng(0).choice(values, (2000, size, size))
    # Equal inner rings leave the choice to the outer ones.
    windows[:1000, size // 2 - 1 : size // 2 + 2, size // 2 - 1 : size // 2 + 2] = 1
    options = {"kernel_size": size, "tie_break": "invariant"}
    turns = [np.hstack(lbp_reference.turn(windows, steps)) for steps in range(8)]
    assert len({visionops.lbp_rotate(turn, **options).tobytes() for turn in turns}) == 1


def test_refusal_reaches_python():
    with pytest.raises(ValueError, match="3, 5 or 7, not 4"):
        visionops.lbp_rotate(np.zeros((9, 9), np.uint8), kernel_size=4)
