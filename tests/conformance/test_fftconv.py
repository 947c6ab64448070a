# SPDX-License-Identifier: LGPL-2.1-or-later
"""fftconv against SciPy, OpenCV and torch."""

import cv2
import definitions as d
import numpy as np
import pytest
import torch
from PIL import Image
from pipeline import tensor_caps, through, video_caps
from scipy import ndimage, signal

OPENCV_BORDERS = {
    "reflect101": cv2.BORDER_REFLECT_101,
    "zero": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT,
}
GREY = video_caps("GRAY8", 512, 512)


def random_kernel(rows, columns):
    """Its magnitudes sum to 1, so that the plain tolerance holds."""
    kernel = np.random.default_rng(rows).uniform(-0.3, 1, (rows, columns))
    return kernel / np.abs(kernel).sum()


def text_of(kernel):
    return ";".join(",".join(map(str, row)) for row in kernel)


@pytest.mark.parametrize("method", ["auto", "direct", "fft"])
@pytest.mark.parametrize("border", OPENCV_BORDERS)
def test_a_photo_equals_filter2d(border, method):
    frame, kernel = d.photo("camera", "L"), random_kernel(12, 17)
    (got,) = through(
        f"fftconv kernel={text_of(kernel)} border={border} method={method}", frame, GREY
    )
    want = cv2.filter2D(frame[0].astype(float), -1, kernel, borderType=OPENCV_BORDERS[border])
    d.assert_close(got, want)


@pytest.mark.parametrize("mode", ["same", "valid", "full"])
@pytest.mark.parametrize("layout", ["chw", "hwc"])
@pytest.mark.parametrize("dtype", d.TYPES)
def test_batched_tensors_equal_fftconvolve(dtype, layout, mode):
    nchw, kernel = d.noise_tensor((2, 5, 33, 45), dtype), random_kernel(4, 7)
    tensor = d.to_layout(nchw, layout)
    line = f"fftconv kernel={text_of(kernel)} operation=convolve border=zero mode={mode}"
    want = signal.fftconvolve(nchw.astype(float), kernel[None, None], mode)
    d.assert_close(through(line, tensor, tensor_caps(tensor, layout)), d.to_layout(want, layout))


@pytest.mark.parametrize("border", ["reflect101", "zero", "wrap"])
@pytest.mark.parametrize("video_format", d.FORMATS)
def test_every_format_is_filtered_on_its_own_grids(video_format, border):
    caps, kernel = video_caps(video_format, 67, 45), random_kernel(5, 8)
    frame = d.noise_frame(caps)
    got = through(f"fftconv kernel={text_of(kernel)} border={border} bias=7", frame, caps)
    for plane, result, grid in zip(frame, got, d.grids(caps), strict=True):
        if grid.is_alpha:
            assert np.array_equal(result, plane)
        else:
            want = d.correlate_on_grid(plane, grid, kernel, border) + (0 if grid.is_chroma else 7)
            d.assert_close(result, want, grid.top)


@pytest.mark.parametrize(("mode", "inner"), [("same", np.s_[:]), ("valid", np.s_[1:-1, 1:-1])])
def test_luma_only_moves_chroma_with_the_origin(mode, inner):
    caps = video_caps("NV12", 32, 24)
    frame = d.noise_frame(caps)
    _, u, v = through(f"fftconv kernel=box:5 luma-only=true mode={mode}", frame, caps)
    assert np.array_equal(u, frame[1][inner]) and np.array_equal(v, frame[2][inner])


@pytest.mark.parametrize(
    ("kernel", "reference"),
    [
        ("gaussian:2.6", lambda x: ndimage.gaussian_filter(x, 2.6, mode="mirror")),
        ("gaussian:9 method=separable", lambda x: ndimage.gaussian_filter(x, 9, mode="mirror")),
        ("log:1.4", lambda x: ndimage.gaussian_laplace(x, 1.4, mode="mirror")),
        ("box:6", lambda x: cv2.blur(x, (6, 6))),
        ("disk:20", lambda x: cv2.filter2D(x, -1, d.disk(20))),
        ("motion:9,0", lambda x: cv2.blur(x, (9, 1))),
        ("motion:7,90", lambda x: cv2.blur(x, (1, 7))),
        ("sobel-x", lambda x: cv2.Sobel(x, -1, 1, 0)),
        ("sobel-y", lambda x: cv2.Sobel(x, -1, 0, 1)),
        ("laplacian", lambda x: cv2.Laplacian(x, -1)),
        ("sharpen", lambda x: x - cv2.Laplacian(x, -1)),
        (
            "1,2,1 normalize=true gain=2 bias=-1",
            lambda x: cv2.filter2D(x, -1, np.array([[0.5, 1, 0.5]])) - 1,
        ),
    ],
)
def test_named_kernels_give_the_unclipped_result_as_floats(kernel, reference):
    frame = d.photo("camera", "L")
    got = through(f"fftconv kernel={kernel} ! other/tensors,types=float32", frame, GREY)
    d.assert_close(got[0, 0], reference(frame[0].astype(float)))


@pytest.mark.parametrize("video_format", ["BGR", "ARGB", "GBR"])
def test_rgb_leaves_as_conv2d_gives_it(video_format):
    caps, kernel = video_caps(video_format, 40, 30), random_kernel(3, 3) - 0.1
    frame = d.noise_frame(caps)
    line = f"fftconv kernel={text_of(kernel)} mode=valid ! other/tensors,types=float32"
    weights = torch.tensor(kernel).expand(3, 1, 3, 3)
    want = torch.conv2d(torch.tensor(np.array(frame[:3], float))[None], weights, groups=3)
    d.assert_close(through(line, frame, caps), want.numpy())


@pytest.mark.parametrize("name", ["kernel.txt", "kernel.csv", "kernel.npy", "Kernel.PNG"])
def test_kernel_files_as_numpy_and_pillow_save_them(name, tmp_path):
    kernel, path = np.random.default_rng(1).integers(0, 256, (5, 9), np.uint8), tmp_path / name
    if name.endswith("npy"):
        np.save(path, np.asfortranarray(kernel, np.float64))
    elif name.endswith("PNG"):
        Image.fromarray(kernel).save(path)
    else:
        np.savetxt(path, kernel, delimiter="," if name.endswith("csv") else " ")
    caps = video_caps("GRAY8", 40, 30)
    frame = d.noise_frame(caps)
    (got,) = through(f"fftconv kernel-location={path} normalize=true", frame, caps)
    d.assert_close(got, cv2.filter2D(frame[0].astype(float), -1, kernel / kernel.sum()))
