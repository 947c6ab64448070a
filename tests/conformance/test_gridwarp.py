# SPDX-License-Identifier: LGPL-2.1-or-later
"""gridwarp's pictures against OpenCV and torchvision, its files, and its errors."""

import cv2
import numpy as np
import pytest
import torch
from grids import (
    CAMERA,
    COEFFICIENTS,
    LENS,
    SIZE,
    elastic_map,
    elastic_noise,
    lens_map,
    ramps,
    saved,
)
from pipeline import run, tensor_caps, through, video_caps
from scipy import ndimage
from torchvision.transforms import v2

RNG = np.random.default_rng(0)
FISHEYE = [0.05, -0.02, 0.01, -0.002]
ROS = """image_width: 160
image_height: 120
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: [130.     ,   0.     ,  81.5    ,
           0.     , 128.     ,  58.     ,
           0.     ,   0.     ,   1.     ]
distortion_model: {model}
distortion_coefficients:
  rows: 1
  cols: {count}
  data: {coefficients}
rectification_matrix:
  rows: 3
  cols: 3
  data: [0.96, 0.28, 0, -0.28, 0.96, 0, 0, 0, 1]
projection_matrix:
  rows: 3
  cols: 4
  data: [110, 0, 80, -7.5, 0, 112, 60, 0, 0, 0, 1, 0]
"""


def positions_of(properties, size=SIZE):
    """Each output pixel's position in the input, read off a warp of two ramps."""
    given = ramps(size)
    return through(f"gridwarp {properties} border=replicate", given, tensor_caps(given, "hwc"))[0]


def expect_positions(got, want, size=SIZE):
    np.testing.assert_allclose(got, want.clip(0, np.subtract(size, 1)), atol=2e-3)


def listed(numbers):
    return ",".join(map(str, np.ravel(numbers)))


def ros_file(model="plumb_bob", coefficients=COEFFICIENTS[:5]):
    return ROS.format(model=model, count=len(coefficients), coefficients=coefficients)


def refusal(properties, size=SIZE):
    with pytest.raises(RuntimeError) as caught:
        positions_of(properties, size)
    return str(caught.value)


@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_a_pinhole_lens_has_opencvs_map(count):
    got = positions_of(f"camera-matrix={listed(CAMERA)} distortion={listed(COEFFICIENTS[:count])}")
    expect_positions(got, lens_map(COEFFICIENTS[:count]))


def test_a_fisheye_lens_has_opencvs_map():
    view = np.array([[70, 0, 80], [0, 72, 60], [0, 0, 1.0]])
    want = cv2.fisheye.initUndistortRectifyMap(
        CAMERA, np.array(FISHEYE), np.eye(3), view, SIZE, cv2.CV_32FC1
    )
    lens = f"lens=fisheye camera-matrix=130,128,81.5,58 distortion={listed(FISHEYE)}"
    expect_positions(positions_of(f"{lens} new-camera-matrix=70,72,80,60"), np.dstack(want))


@pytest.mark.parametrize("method", ["nearest", "bilinear", "bicubic"])
def test_a_picture_equals_opencvs_remap(tmp_path, method):
    picture = RNG.integers(0, 256, (*SIZE[::-1], 3), np.uint8)
    positions = np.round(elastic_map(300, 5, size=(170, 90)) * 32).astype(np.float32) / 32
    flags = getattr(cv2, "INTER_" + method.removeprefix("bi").upper())
    want = cv2.remap(picture, positions, None, flags, borderValue=(9, 99, 199))
    line = f"gridwarp map-location={saved(tmp_path, positions)} method={method} fill=9,99,199"
    got = through(line, picture.transpose(2, 0, 1), video_caps("RGB", *SIZE))
    assert np.abs(np.dstack(got).astype(int) - want).max() <= (method != "nearest")


@pytest.mark.parametrize("form", [np.float64, np.int16, np.asfortranarray])
def test_a_map_may_be_saved_in_other_forms(tmp_path, form):
    positions = ramps(SIZE)[::-2, 5:50]
    expect_positions(positions_of(f"map-location={saved(tmp_path, form(positions))}"), positions)


@pytest.mark.parametrize("video_format", ["NV12", "I420_10LE", "YUY2", "GBR", "ARGB", "GRAY16_LE"])
def test_a_map_of_a_matrix_equals_affinewarp(tmp_path, video_format):
    """That element's chroma is tested against the definition."""
    matrix = np.array([[0.9, 0.2, -3], [-0.2, 0.9, 14], [0, 0, 1]])
    back = np.linalg.inv(matrix)
    positions = (ramps(SIZE) + 0.5) @ back[:2, :2].T + back[:2, 2] - 0.5
    source = f"videotestsrc num-buffers=1 ! {video_caps(video_format, *SIZE)}"
    (got,) = run(f"{source} ! gridwarp map-location={saved(tmp_path, positions)} fill=99").frames
    (want,) = run(f"{source} ! affinewarp matrix={listed(matrix)} fill=99").frames
    for ours, theirs in zip(got, want, strict=True):
        assert np.abs(ours.astype(int) - theirs).max() <= (2 if "16" in video_format else 1)


@pytest.mark.parametrize("has_cut", [False, True])
def test_chroma_follows_the_field_between_its_pixels(tmp_path, has_cut):
    """The two chroma planes are ramps, so they show the positions that they were sampled at."""
    positions = elastic_map(200, 4)
    if has_cut:
        positions[41:60, 41:80] = -1000
    chroma = ramps((80, 60)).transpose(2, 0, 1) * 12
    frame = [np.zeros(SIZE[::-1], np.uint16), *chroma.astype(np.uint16)]
    caps = video_caps("I420_10LE", *SIZE, ",chroma-site=jpeg")
    line = f"gridwarp map-location={saved(tmp_path, positions)} border=replicate"
    got = np.dstack(through(line, frame, caps)[1:])
    middles = positions.reshape(60, 2, 80, 2, 2).mean((1, 3))
    want = ((middles - 0.5) / 2).clip(0, (79, 59)) * 12
    if has_cut:
        # A sample that lies across the cut takes the position of its last pixel.
        want[20, 20:40] = want[20:30, 20] = 0
    assert np.abs(got - want).max() <= 2


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
@pytest.mark.parametrize(
    "names", [("camera_matrix", "distortion_coefficients"), ("cameraMatrix", "dist_coeffs"), "KD"]
)
def test_the_files_that_opencv_writes(tmp_path, suffix, names):
    storage = cv2.FileStorage(str(tmp_path / f"camera.{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("calibration_time", "Mon Jan  5 10:00:00 2026")
    storage.write(names[0], CAMERA)
    storage.write(names[1], np.array(COEFFICIENTS[:5]).reshape(5, 1))
    storage.write("extrinsic_parameters", RNG.normal(size=(9, 6)))
    storage.write("R", RNG.normal(size=(3, 3)))
    storage.release()
    expect_positions(positions_of(f"calibration-location={tmp_path}/camera.{suffix}"), lens_map())


def test_opencvs_own_first_line_and_its_fisheye_flag(tmp_path):
    matrix = "!!opencv-matrix\n   rows: {}\n   cols: {}\n   dt: d\n   data: [ {} ]\n"
    (tmp_path / "camera.yml").write_text(
        "# The front camera\n%YAML:1.0\n---\nfisheye_model: 1\n"
        f"camera_matrix: {matrix.format(3, 3, listed(CAMERA))}"
        f"distortion_coefficients: {matrix.format(4, 1, listed(FISHEYE))}"
    )
    want = positions_of(f"lens=fisheye camera-matrix={listed(CAMERA)} distortion={listed(FISHEYE)}")
    assert (positions_of(f"calibration-location={tmp_path}/camera.yml") == want).all()


@pytest.mark.parametrize(
    ("model", "coefficients"),
    [
        ("plumb_bob", COEFFICIENTS[:5]),
        ("rational_polynomial", COEFFICIENTS[:8]),
        ("equidistant", FISHEYE),
    ],
)
def test_a_ros_file_rectifies_at_any_resolution(tmp_path, model, coefficients):
    (tmp_path / "ost.yaml").write_text(ros_file(model, coefficients))
    rotation = np.array([[0.96, 0.28, 0], [-0.28, 0.96, 0], [0, 0, 1]])
    view = np.array([[110, 0, 80], [0, 112, 60], [0, 0, 1.0]])
    module = cv2.fisheye if model == "equidistant" else cv2
    for times in (1, 2):
        size = (SIZE[0] * times, SIZE[1] * times)
        scale = np.array([[times, 0, (times - 1) / 2], [0, times, (times - 1) / 2], [0, 0, 1]])
        want = module.initUndistortRectifyMap(
            scale @ CAMERA, np.array(coefficients), rotation, scale @ view, size, cv2.CV_32FC1
        )
        got = positions_of(f"calibration-location={tmp_path}/ost.yaml", size)
        expect_positions(got, np.dstack(want), size)


def test_an_old_ros_file_names_no_model_and_still_rectifies(tmp_path):
    (tmp_path / "new.yaml").write_text(ros_file())
    (tmp_path / "old.yaml").write_text(ros_file().replace("distortion_model: plumb_bob", ""))
    new, old = (positions_of(f"calibration-location={tmp_path}/{it}.yaml") for it in ("new", "old"))
    assert (old == new).all()


@pytest.mark.parametrize(("alpha", "sigma"), [(50, 5), (150, 2.3), (3, 0), (8, 0.4)])
def test_an_elastic_warp_equals_torchvisions_on_the_same_noise(monkeypatch, alpha, sigma):
    picture = ndimage.gaussian_filter(RNG.uniform(0, 255, (3, *SIZE[::-1])), (0, 1, 1))
    picture = picture.astype(np.float32)
    line = f"gridwarp elastic-alpha={alpha} elastic-sigma={sigma} seed=7"
    got = run(line, [picture] * 2, tensor_caps(picture, "chw")).frames
    for index, key in enumerate(["time:0", "time:40"]):
        noise = iter(torch.from_numpy(elastic_noise(7, key) + 1)[:, None, None] / 2)
        monkeypatch.setattr(torch, "rand", lambda *_, noise=noise: next(noise))
        want = v2.ElasticTransform(alpha, sigma, fill=None)(torch.from_numpy(picture).double())
        np.testing.assert_allclose(got[index][0], want, atol=0.03)


def test_two_branches_draw_the_same_warp_and_labels_are_not_blended():
    ids = RNG.integers(0, 9, SIZE[::-1], np.uint8)
    caps, line = video_caps("GRAY8", *SIZE), "gridwarp elastic-alpha=200 seed=3"
    labels = through(f"{line} content=labels n-threads=1", [ids], caps)
    picture = through(f"{line} method=nearest fill=255", [ids] * 3, video_caps("RGB", *SIZE))
    assert (labels[0] == picture[0]).all()
    assert set(np.unique(labels)) == {*range(9), 255}
    assert (labels[0] != through(f"{line} content=labels seed=4", [ids], caps)[0]).mean() > 0.5


def test_with_nothing_set_a_frame_passes():
    assert (positions_of("") == ramps(SIZE)).all()


@pytest.mark.parametrize(
    ("positions", "words"),
    [
        (np.zeros((4, 5)), "the shape (4, 5), but a map has (height, width, 2)"),
        (np.zeros((2, 4, 5)), "the shape (2, 4, 5)"),
        (np.zeros((1, 4, 5, 2)), "the shape (1, 4, 5, 2)"),
        (np.where(np.arange(40).reshape(4, 5, 2) == 27, np.nan, 1), "row 2, column 3 is NaN"),
        (np.full((4, 5, 2), -np.inf), "row 0, column 0 is infinite"),
    ],
)
def test_a_wrong_map_is_refused(tmp_path, positions, words):
    assert words in refusal(f"map-location={saved(tmp_path, positions)}")


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ("distortion=0,0,0,0", "distortion: it needs camera-matrix"),
        ("new-camera-matrix=9,9,1,1", "new-camera-matrix: it needs camera-matrix"),
        ("camera-matrix=9,9,1,1,1", "camera-matrix: it has 5 numbers"),
        ("camera-matrix=0,9,1,1", "the focal lengths are 0 and 9"),
        (f"camera-matrix={listed(CAMERA.T)}", "its last row is 81.5,58,1"),
        ("camera-matrix=9,9,1,1 distortion=0,0,0,0,0,0", "6 coefficients, but a pinhole lens"),
        (f"{LENS} lens=fisheye", "5 coefficients, but a fisheye lens has 4"),
        (f"{LENS} elastic-alpha=5", "camera-matrix and elastic-alpha are both set"),
        ("calibration-location=/no/such.yaml", "/no/such.yaml"),
    ],
)
def test_wrong_properties_are_refused(properties, words):
    assert words in refusal(properties)


@pytest.mark.parametrize(
    ("text", "properties", "words"),
    [
        (ros_file("double_sphere"), "", 'the distortion_model is "double_sphere"'),
        (ros_file("equidistant"), "", "distortion_coefficients: it has 5 coefficients"),
        (ros_file(), "lens=fisheye", "it is for a pinhole lens, but lens=fisheye is set"),
        (ros_file().replace("160", "213"), "", "pictures of 213x120, and the frames are 160x120"),
        (ros_file().replace("128.", ".nan"), "", 'camera_matrix: ".nan" is not a number'),
        (ros_file().replace("0.96, 0.28, 0,", "0, 0, 0,"), "", "singular"),
        ("names: [a, b]", "", "it has no camera matrix"),
        ("K: [9, 9, 1, 1]", "", "it has no distortion coefficients"),
        ("%YAML:1.0\nK: [1\nD: }", "", "line 3"),
    ],
)
def test_a_wrong_calibration_is_refused(tmp_path, text, properties, words):
    (tmp_path / "camera.yaml").write_text(text)
    message = refusal(f"calibration-location={tmp_path}/camera.yaml {properties}")
    assert "camera.yaml" in message
    assert words in message
