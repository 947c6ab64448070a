# SPDX-License-Identifier: LGPL-2.1-or-later
"""lbprotate against a plain NumPy version."""

import definitions as d
import numpy as np
import pytest
from pipeline import tensor_caps, through, video_caps

from references.lbp import lbp

CASES = [
    {},
    {"kernel_size": 5, "tie_break": "invariant"},
    {"kernel_size": 7, "stride": 4, "padding": 2},
    {"stride": 1, "output": "codes"},
]


def line_of(case):
    return "lbprotate " + " ".join(
        f"{key.replace('_', '-')}={value}" for key, value in case.items()
    )


@pytest.mark.parametrize("case", CASES)
def test_a_photo(case):
    frame = d.photo("brick", "L")[:, :200, :301]
    got = through(line_of(case), frame, video_caps("GRAY8", 301, 200))
    assert np.array_equal(got, lbp(frame, **case))


@pytest.mark.parametrize("layout", ["chw", "hwc"])
@pytest.mark.parametrize("dtype", d.TYPES)
def test_batched_tensors(dtype, layout):
    nchw = d.noise_tensor((2, 5, 22, 33), dtype)
    tensor = d.to_layout(nchw, layout)
    for case in CASES:
        got = through(line_of(case), tensor, tensor_caps(tensor, layout))
        want = d.to_layout(lbp(nchw, **case), layout)
        assert got.dtype == want.dtype and np.array_equal(got, want)


@pytest.mark.parametrize("video_format", d.FORMATS)
def test_chroma_and_alpha_pass_where_the_size_is_kept(video_format):
    caps = video_caps(video_format, 37, 22)
    frame = d.noise_frame(caps)
    for plane, got, grid in zip(
        frame, through("lbprotate", frame, caps), d.grids(caps), strict=True
    ):
        assert np.array_equal(got, plane if grid.is_chroma or grid.is_alpha else lbp(plane))


@pytest.mark.parametrize("video_format", d.FORMATS)
def test_codes_are_bytes_with_neutral_chroma_and_opaque_alpha(video_format):
    caps = video_caps(video_format, 37, 22)
    frame = d.noise_frame(caps)
    codes = through("lbprotate output=codes", frame, caps)
    for plane, got, grid in zip(frame, codes, d.grids(caps), strict=True):
        want = 128 if grid.is_chroma else 255 if grid.is_alpha else lbp(plane, output="codes")
        assert got.dtype == np.uint8 and np.all(got == want)
