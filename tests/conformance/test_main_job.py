# SPDX-License-Identifier: LGPL-2.1-or-later
"""The five filters chained on real video, each stage against its definition on its own input."""

import json

import definitions as d
import numpy as np
from pipeline import data, launch, playing, table, unpack

from references.lbp import lbp

FRAMES = 377
STAGES = [
    "regionattach rois=300,100,200,150",
    "affinewarp angle=10",
    "regionresize width=384 height=384 fit=letterbox",
    "fftconv kernel=disk:7",
    "lbprotate",
    "roisum",
]
WARP = d.affine_matrix(768, 432, angle=10)


def source():
    return f"filesrc location={data('video/car-detection.mp4')} ! decodebin"


def expected_box():
    corners = WARP @ [[300, 500, 300, 500], [100, 100, 250, 250], [1, 1, 1, 1]]
    letterboxed = corners[:2] / 2 + [[0], [84]]
    low, high = np.ceil(letterboxed.min(axis=1) - 0.5), np.ceil(letterboxed.max(axis=1) - 0.5)
    return [int(value) for value in (*low, *(high - low))]


def check_plane(planes, grid, small_grid):
    decoded, warped, resized, filtered, turned = planes
    black = grid.neutral or 16
    d.assert_close(warped, d.warp_on_grid(decoded, grid, WARP, black))
    boxed = np.full(small_grid.shape, float(black))
    boxed[84 // grid.step[1] : 300 // grid.step[1]] = d.resize_on_grid(
        warped, grid, (768, 432), (384, 216)
    )
    d.assert_close(resized, boxed)
    d.assert_close(filtered, d.correlate_on_grid(resized, small_grid, d.disk(7)))
    assert np.array_equal(turned, filtered if grid.is_chroma else lbp(filtered))


def test_each_stage_agrees_with_its_definition():
    chain = " ! ".join(f"{stage} name=e{i} ! tee name=t{i}" for i, stage in enumerate(STAGES))
    taps = [
        f"t{i}. ! queue ! appsink name=s{i} sync=false max-buffers=2" for i in range(len(STAGES))
    ]
    with playing(f"{source()} ! {chain} {' '.join(taps)}") as running:
        for index in range(FRAMES):
            samples = [running.pull(f"s{i}") for i in range(len(STAGES))]
            *frames, passed = map(unpack, samples)
            grids, small_grids = (d.grids(samples[i].get_caps().to_string()) for i in (0, 2))
            running.read_bus()
            results = running.messages[index]
            assert list(table(results, "boxes", np.int32)) == expected_box()
            for c, grid in enumerate(small_grids):
                assert np.array_equal(passed[c], frames[-1][c])
                assert (
                    table(results, "sums")[c]
                    == d.samples_in_box(passed[c], grid, *expected_box()).sum()
                )
                check_plane([frame[c] for frame in frames], grids[c], grid)
        assert running.pull("s5") is None and not running.warnings
        used = {
            running.pipeline.get_by_name(f"e{i}").get_property("implementation")
            for i in range(1, 6)
        }
    with open("/proc/cpuinfo") as cpu:
        assert used == {"avx2" if " avx2 " in cpu.read() else "scalar"}


def test_the_launch_line_logs_every_frame(tmp_path):
    line = f"{source()} ! {' ! '.join(STAGES)} location=sums.jsonl ! fakevideosink sync=false"
    result = launch(line, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    lines = [json.loads(line) for line in (tmp_path / "sums.jsonl").read_text().splitlines()]
    assert [line["frame"] for line in lines] == list(range(FRAMES))
    assert all([line["rois"][0][key] for key in "xywh"] == expected_box() for line in lines)
