# SPDX-License-Identifier: LGPL-2.1-or-later
"""Calibrations as people's own scripts save them, and lenses and maps that were not meant so."""

import gzip
import json
import pickle

import cv2
import numpy as np
import pytest
from grids import CAMERA, COEFFICIENTS, LENS, SIZE, lens_map, ramps, saved
from pipeline import run, video_caps
from test_gridwarp import FISHEYE, expect_positions, listed, positions_of, refusal

PINHOLE = COEFFICIENTS[:5]
DOUBLED = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]]) @ CAMERA


def calibration(folder, **entries):
    (folder / "camera.json").write_text(json.dumps(entries, default=np.ndarray.tolist))
    return f"calibration-location={folder}/camera.json"


def warnings_of(properties):
    source = f"videotestsrc num-buffers=2 ! {video_caps('GRAY8', *SIZE)}"
    return run(f"{source} ! gridwarp {properties}").warnings


@pytest.mark.parametrize(
    "entries",
    [
        {"mtx": CAMERA, "dist": [PINHOLE]},
        {"camera_matrix": CAMERA, "dist_coeff": [PINHOLE]},
        {"K": DOUBLED, "D": PINHOLE, "DIM": [320, 240]},
        {"K": DOUBLED, "D": PINHOLE, "resolution": [320, 240]},
        {"K": CAMERA, "D": PINHOLE, "resolution": "120p", "camera_model": "C920"},
    ],
)
def test_other_names(tmp_path, entries):
    expect_positions(positions_of(calibration(tmp_path, **entries)), lens_map())
    assert warnings_of(calibration(tmp_path, **entries)) == []


@pytest.mark.parametrize("entry", [{"camera_model": "equidistant"}, {"model": "fisheye"}])
def test_other_ways_to_name_a_fisheye(tmp_path, entry):
    want = cv2.fisheye.initUndistortRectifyMap(
        CAMERA, np.array(FISHEYE), np.eye(3), CAMERA, SIZE, cv2.CV_32FC1
    )
    got = positions_of(calibration(tmp_path, K=CAMERA, D=FISHEYE, **entry))
    expect_positions(got, np.dstack(want))


def test_a_message_as_ros_prints_it(tmp_path):
    message = f"distortion_model: plumb_bob\nD: {PINHOLE}\nK: [{listed(CAMERA)}]\n---\n"
    (tmp_path / "one.yaml").write_text(message)
    expect_positions(positions_of(f"calibration-location={tmp_path}/one.yaml"), lens_map())
    (tmp_path / "two.yaml").write_text(message * 2)
    assert "a second document" in refusal(f"calibration-location={tmp_path}/two.yaml")


def test_files_that_are_not_read_are_told_what_is(tmp_path):
    arrays = {"mtx": CAMERA, "dist": np.array(PINHOLE)}
    np.savez(tmp_path / "a.npz", **arrays)
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(arrays))
    (tmp_path / "a.yaml.gz").write_bytes(gzip.compress(b"K: [9, 9, 1, 1]\nD: [0, 0, 0, 0]\n"))
    (tmp_path / "kalibr.yaml").write_text("cam0:\n  intrinsics: [9, 9, 1, 1]\n")
    (tmp_path / "stereo.yaml").write_text("M1: [9, 9, 1, 1]\nD1: [0, 0, 0, 0]\n")
    (tmp_path / "ost.txt").write_text("# oST version 5.0 parameters\n\n[image]\n\nwidth\n160\n")
    for kind in "yaml", "json", "xml":
        storage = cv2.FileStorage(f"{tmp_path}/base64.{kind}", cv2.FILE_STORAGE_WRITE_BASE64)
        for name, array in arrays.items():
            storage.write(name, array)
        storage.release()
    for path in tmp_path.iterdir():
        message = refusal(f"calibration-location={path}")
        assert path.name in message and message.count("YAML, JSON or XML file of one") == 1


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist])
def test_numbers_as_python_prints_them(form):
    lens = f'camera-matrix="{form(CAMERA)}" distortion="{form(np.array([PINHOLE]))}"'
    expect_positions(positions_of(lens), lens_map())


def test_a_calibration_for_another_resolution_draws_a_warning(tmp_path):
    for lens in calibration(tmp_path, K=DOUBLED, D=PINHOLE), "camera-matrix=87,85,54,39":
        (warning,) = warnings_of(lens)
        assert "far from the middle of the 160x120 frames" in warning
    assert warnings_of(calibration(tmp_path, K=[130, 128, 40, 58], D=PINHOLE, DIM=SIZE)) == []


def test_four_coefficients_of_no_model_draw_a_warning(tmp_path):
    file = calibration(tmp_path, K=CAMERA, D=FISHEYE)
    (warning,) = warnings_of(file)
    assert "set lens=fisheye or lens=pinhole" in warning
    assert warnings_of(f"{file} lens=pinhole") == warnings_of(f"{file} lens=fisheye") == []


def test_a_lens_that_turns_back_draws_a_warning():
    (warning,) = warnings_of(f"{LENS} new-camera-matrix=30,30,80,60")
    assert "mirrored copy" in warning
    assert warnings_of(f"{LENS} new-camera-matrix=90,90,80,60") == []


@pytest.mark.parametrize(
    ("positions", "words"),
    [
        (lens_map() / (80, 60) - 1, "grid_sample"),
        (lens_map() - ramps(SIZE), "a flow"),
        (ramps((240, 180)), "for larger frames"),
        (ramps(SIZE)[..., ::-1], "x and y seem to be swapped"),
        (lens_map()[..., ::-1], "x and y seem to be swapped"),
    ],
)
def test_a_map_of_another_kind_draws_a_warning(tmp_path, positions, words):
    (warning,) = warnings_of(f"map-location={saved(tmp_path, positions)}")
    assert words in warning


@pytest.mark.parametrize("positions", [ramps((9, 9)), ramps(SIZE) * 3 - SIZE, ramps(SIZE) - 40])
def test_a_crop_or_a_wide_view_draws_none(tmp_path, positions):
    assert warnings_of(f"map-location={saved(tmp_path, positions)}") == []
