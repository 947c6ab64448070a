# SPDX-License-Identifier: LGPL-2.1-or-later
"""regionresize's tensors against a float64 reference in NumPy and torch."""

import definitions as d
import numpy as np
import pytest
from PIL import Image
from pipeline import Gst, run, tensor_caps, through, video_caps

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
NORMALISE = "mean=0.485,0.456,0.406 std=0.229,0.224,0.225"
BOUND = 1e-4  # that of RGB, on the scale of 0 to 1. The noise here keeps to it in YUV too.
# The published equations: R from Cr, G from Cb and Cr, and B from Cb.
BT601 = np.array([[1, 0, 1.402], [1, -0.344136286, -0.714136286], [1, 1.772, 0]])
BT709 = np.array([[1, 0, 1.5748], [1, -0.187324273, -0.468124273], [1, 1.8556, 0]])
BT2020 = np.array([[1, 0, 1.4746], [1, -0.164553127, -0.571353127], [1, 1.8814, 0]])


def tent(grid, axis, samples, start, length, out, antialias):
    """Bilinear weights from a component's samples to the pixels that a crop is resized to."""
    step, siting = grid.step[axis], grid.siting[axis]
    kept = np.arange(start // step, -(-(start + length) // step))
    centres = (start + (np.arange(out) + 0.5) * length / out - siting) / step
    centres = np.clip(centres, kept[0], kept[-1] + 1)
    width = max(length / out / step, 1) if antialias else 1
    weights = np.zeros((out, samples))
    weights[:, kept] = np.maximum(0, 1 - np.abs(centres[:, None] - kept - 0.5) / width)
    return weights / weights.sum(axis=1, keepdims=True)


def resized(frame, caps, crop, size, antialias=True):
    x, y, width, height = crop
    return np.array(
        [
            tent(grid, 1, plane.shape[0], y, height, size[1], antialias)
            @ plane
            @ tent(grid, 0, plane.shape[1], x, width, size[0], antialias).T
            for plane, grid in zip(frame, d.grids(caps), strict=True)
        ]
    )


def to_rgb(components, top, matrix=None, full_range=False):
    if matrix is None:
        return np.clip(components[:3] / top, 0, 1)
    level = (top + 1) // 256
    zeros = np.array([0 if full_range else 16, 128, 128]) * level
    scales = np.full(3, top) if full_range else np.array([219, 224, 224]) * level
    yuv = (np.moveaxis(components, 0, -1) - zeros) / scales
    return np.clip(np.moveaxis(yuv @ matrix.T, -1, 0), 0, 1)


def assert_holds(tensor, want, layout="chw", mean=0.0, std=1.0):
    """want is chw, from 0 to 1. The bound is widened only by the rounding of the tensor's type."""
    (got,) = tensor if layout == "chw" else np.moveaxis(tensor, -1, 1)
    mean, std = (np.reshape(values, (-1, 1, 1)) for values in (mean, std))
    assert got.shape == want.shape
    if got.dtype == np.uint8:
        assert np.abs(got - 255 * want).max() <= 0.5 + 255 * BOUND
    else:
        rounding = np.spacing(np.abs(got)).astype(float) / 2
        assert np.all(np.abs(got - (want - mean) / std) <= BOUND / std + rounding)


@pytest.mark.parametrize(
    ("dtype", "layout", "site", "antialias"),
    [
        ("float32", "chw", "mpeg2", True),
        ("float16", "hwc", "jpeg", False),
        ("uint8", "hwc", "cosited", True),
    ],
)
@pytest.mark.parametrize("video_format", d.FORMATS)
def test_every_format_becomes_every_tensor(video_format, dtype, layout, site, antialias):
    is_yuv = video_format in d.YUV
    caps = video_caps(video_format, 91, 47, f",chroma-site={site},colorimetry=bt709" * is_yuv)
    frame = d.noise_frame(caps)
    if len(frame) == 4:
        frame[3][:] = 255
    line = f"regionresize crop=3,1,87,45 width=35 height=52 antialias={antialias}"
    got = through(f"{line} ! other/tensors,types={dtype},layout={layout}", frame, caps)
    components = resized(frame, caps, (3, 1, 87, 45), (35, 52), antialias)
    assert got.dtype == dtype
    assert_holds(got, to_rgb(components, d.grids(caps)[0].top, BT709 if is_yuv else None), layout)


@pytest.mark.parametrize("video_format", ["I420", "P010_10LE"])
@pytest.mark.parametrize(
    ("colorimetry", "matrix", "full_range"),
    [("bt601", BT601, False), ("bt2020", BT2020, False), ("1:4:0:0", BT601, True)],
)
def test_the_caps_give_the_matrix_and_range(colorimetry, matrix, full_range, video_format):
    caps = video_caps(video_format, 64, 48, f",colorimetry=(string){colorimetry}")
    frame = d.noise_frame(caps)
    got = through(f"regionresize {NORMALISE}", frame, caps)
    components = resized(frame, caps, (0, 0, 64, 48), (64, 48))
    want = to_rgb(components, d.grids(caps)[0].top, matrix, full_range)
    assert_holds(got, want, mean=MEAN, std=STD)


@pytest.mark.parametrize("size", [(20, 14), (150, 61)])
@pytest.mark.parametrize(
    ("method", "antialias"),
    [("bilinear", True), ("bicubic", True), ("bicubic", False), ("area", True)],
)
def test_centred_chroma_equals_torch_plane_by_plane(method, antialias, size):
    caps = video_caps("NV12", 96, 54, ",chroma-site=jpeg,colorimetry=bt709")
    frame = d.noise_frame(caps)
    line = f"regionresize width={size[0]} height={size[1]} method={method} antialias={antialias}"
    components = np.array([d.resize(plane, *size, method, antialias) for plane in frame])
    assert_holds(through(f"{line} ! other/tensors", frame, caps), to_rgb(components, 255, BT709))


def test_nearest_keeps_each_pixels_own_chroma():
    caps = video_caps("I420", 37, 23, ",chroma-site=mpeg2,colorimetry=bt709")
    y, u, v = frame = d.noise_frame(caps)
    line = "regionresize width=50 height=10 method=nearest-exact ! other/tensors"
    rows, columns = ((2 * np.arange(n) + 1) * m // (2 * n) for m, n in [(23, 10), (37, 50)])
    pixels, chroma = np.ix_(rows, columns), np.ix_(rows // 2, columns // 2)
    want = to_rgb(np.array([y[pixels], u[chroma], v[chroma]]), 255, BT709)
    assert_holds(through(line, frame, caps), want)


@pytest.mark.parametrize(("align", "top"), [("center", 7), ("top-left", 0)])
def test_a_letterbox_in_bgr_has_the_very_fill(align, top):
    caps = video_caps("NV12", 96, 54, ",colorimetry=bt709")
    frame = d.noise_frame(caps)
    line = f"regionresize fit=letterbox align={align} fill=255,3,114 channel-order=bgr {NORMALISE}"
    got = through(f"{line} ! other/tensors,dimensions=(string)32:33:3:1", frame, caps)
    want = np.tile(np.array([255, 3, 114])[:, None, None] / 255, (1, 33, 32))
    want[:, top : top + 18] = to_rgb(resized(frame, caps, (0, 0, 96, 54), (32, 18)), 255, BT709)
    assert_holds(got, want[::-1], mean=MEAN[::-1], std=STD[::-1])


def test_cover_can_keep_the_top_left():
    caps = video_caps("GRAY8", 60, 20)
    (plane,) = frame = d.noise_frame(caps)
    (got,) = through("regionresize width=20 height=20 fit=cover align=top-left", frame, caps)
    assert np.array_equal(got, plane[:, :20])


def test_a_crop_is_padded_before_it_is_resized():
    caps = video_caps("Y444", 40, 30, ",colorimetry=bt709")
    frame = d.noise_frame(caps)
    line = "regionresize crop=-7,20,60,25 width=33 height=17 fill=255 ! other/tensors"
    white = zip(frame, [235, 128, 128], strict=True)
    padded = [np.pad(plane[20:], [(0, 15), (7, 13)], constant_values=fill) for plane, fill in white]
    assert_holds(through(line, frame, caps), to_rgb(d.resize(padded, 33, 17), 255, BT709))


def test_alpha_is_premultiplied_and_then_dropped():
    caps = video_caps("BGRA", 40, 30)
    frame = np.array(d.noise_frame(caps))
    frame[3] = frame[3] // 2 + 128
    want = d.resize(frame[:3] * frame[3], 17, 11) / d.resize(frame[3], 17, 11) / 255
    assert_holds(through("regionresize width=17 height=11 ! other/tensors", frame, caps), want)


@pytest.mark.parametrize(("dtype", "layout"), [("float32", "chw"), ("uint8", "hwc")])
@pytest.mark.parametrize("video_format", ["BGRx", "GBR"])
def test_pillow_exact_tensors_hold_pillows_bytes(video_format, dtype, layout):
    caps = video_caps(video_format, 83, 61)
    frame = d.noise_frame(caps)
    image = Image.fromarray(np.dstack(frame).astype(np.uint8)).resize((30, 90), Image.BICUBIC)
    line = "regionresize width=30 height=90 method=bicubic pillow-exact=true"
    got = through(f"{line} ! other/tensors,types={dtype},layout={layout}", frame, caps)
    assert_holds(got, np.moveaxis(np.array(image), -1, 0) / 255, layout)


@pytest.mark.parametrize(
    ("dtype", "layout", "out_dtype", "out_layout"),
    [
        ("uint8", "hwc", "float32", "chw"),
        ("uint8", "chw", "uint8", "hwc"),
        ("uint16", "chw", "float16", "chw"),
        ("float32", "chw", "float32", "hwc"),
    ],
)
def test_a_batch_of_tensors_changes_its_type_and_layout(dtype, layout, out_dtype, out_layout):
    nchw = d.noise_tensor((2, 3, 33, 45), dtype)
    top = 1 if dtype == "float32" else np.iinfo(dtype).max
    nchw = nchw / np.float32(100) if dtype == "float32" else nchw
    tensor = d.to_layout(nchw, layout)
    line = f"regionresize width=20 height=50 ! other/tensors,types={out_dtype},layout={out_layout}"
    got = through(line, tensor, tensor_caps(tensor, layout))
    for item, want in zip(got, d.resize(nchw, 20, 50) / top, strict=True):
        assert_holds(item[None], want, out_layout)


def test_grey_and_colour_give_the_channels_that_are_asked_for():
    caps = video_caps("GRAY8", 20, 10)
    frame = d.noise_frame(caps)
    for asked in ["dimensions=(string)20:10:3", "channels=3"]:
        got = through(f"regionresize {NORMALISE} ! other/tensors,{asked}", frame, caps)
        assert_holds(got.reshape(1, 3, 10, 20), np.array(frame * 3) / 255, mean=MEAN, std=STD)
    for video_format, weights, zero in [
        ("RGB", np.array([0.299, 0.587, 0.114]) / 255, 0),
        ("Y444", np.array([1 / 219, 0, 0]), 16),
    ]:
        caps = video_caps(video_format, 20, 10)
        frame = np.array(d.noise_frame(caps))
        got = through("regionresize ! other/tensors,channels=1", frame, caps)
        assert_holds(got, np.clip(np.tensordot(weights, frame - zero, 1), 0, 1)[None])


@pytest.mark.parametrize(
    ("line", "shape"),
    [
        ("regionresize mean=0.5", (1, 3, 24, 32)),
        ("regionresize channel-order=bgr width=16", (1, 3, 12, 16)),
        ("videoconvert ! regionresize ! other/tensors,layout=hwc", (1, 24, 32, 3)),
        ("regionresize ! other/tensors,dimensions=(string)3:8:9:1", (1, 9, 8, 3)),
    ],
)
def test_negotiation_from_a_decoders_format(line, shape):
    source = "videotestsrc num-buffers=1 ! video/x-raw,format=I420,width=32,height=24"
    (got,) = run(f"{source} ! {line}").frames
    assert (got.shape, got.dtype) == (shape, np.float32)


@pytest.mark.parametrize(
    ("rest", "refused"),
    [("pillow-exact=true ! other/tensors ! fakesink", "I420"), ("! segconfmat", "RGB")],
)
def test_videoconvert_still_converts_where_a_tensor_would_change_the_result(rest, refused):
    pipeline = Gst.parse_launch(f"videotestsrc ! videoconvert ! regionresize name=it {rest}")
    allowed = pipeline.get_by_name("it").get_static_pad("sink").query_caps()
    assert allowed.can_intersect(Gst.Caps.from_string("video/x-raw,format=GRAY8"))
    assert not allowed.can_intersect(Gst.Caps.from_string(f"video/x-raw,format={refused}"))


@pytest.mark.parametrize(
    ("line", "shape", "dtype", "words"),
    [
        ("mean=0.5 ! other/tensors,types=uint8", (1, 3, 8, 8), "uint8", "only to a float tensor"),
        ("! other/tensors,types=float32", (1, 7, 8, 8), "uint8", "a tensor of 7 channels"),
        ("! other/tensors,types=uint16,layout=hwc", (1, 3, 8, 8), "uint16", "a uint16 tensor"),
    ],
)
def test_what_cannot_be_converted_is_named(line, shape, dtype, words):
    tensor = d.noise_tensor(shape, dtype)
    with pytest.raises(RuntimeError, match=words):
        through(f"regionresize {line}", tensor, tensor_caps(tensor, "chw"))
