# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Python package takes arrays of any kind, dtype and strides, from any thread or worker."""

import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import visionops

PICTURES = np.random.default_rng(0).integers(0, 256, (2, 3, 3, 40, 50), np.uint8)
TURN = visionops.affine_matrix((40, 50), angle=20)
OPERATIONS = {
    "resize": lambda x, **options: visionops.resize(x, (17, 23), mode="nearest-exact", **options),
    "warp": lambda x, **options: visionops.warp_affine(x, TURN, mode="nearest", **options),
    "lbp": visionops.lbp_rotate,
    "correlate": lambda x, **options: visionops.correlate(x, [[0, 0, 1]], **options),
}
VIEWS = {
    "whole": lambda x: x,
    "one plane": lambda x: x[0, 0, 0],
    "cropped": lambda x: x[..., 3:30, 5:41],
    "every other row": lambda x: x[..., ::2, :],
    "every other column": lambda x: x[..., ::2],
    "some items": lambda x: x[:, :2],
    "mirrored": lambda x: x[..., ::-1],
    "reversed channels": lambda x: x[..., ::-1, :, :],
    "transposed": lambda x: x.swapaxes(-1, -2),
    "channels last in memory": lambda x: np.moveaxis(np.moveaxis(x, 2, -1).copy(), -1, 2),
    "rows outside channels": lambda x: x.swapaxes(2, 3).copy().swapaxes(2, 3),
    "repeated": lambda x: np.broadcast_to(x[0, 0, :1], (4, 3, 40, 50)),
    "big-endian": lambda x: x.astype(">u2"),
}
each_operation = pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)


@each_operation
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_strides_and_layout_do_not_change_the_result(operation, view):
    x = view(PICTURES)
    planes = x.astype(np.uint8).reshape(-1, *x.shape[-2:])
    want = np.stack([operation(plane.copy()) for plane in planes])
    want = want.reshape(x.shape[:-2] + want.shape[-2:])
    assert np.array_equal(operation(x), want)
    if x.ndim > 2:
        assert np.array_equal(
            operation(np.moveaxis(x, -3, -1), layout="hwc"), np.moveaxis(want, -3, -1)
        )


@pytest.mark.parametrize("name", ["cropped", "every other row", "channels last in memory"])
def test_an_array_is_not_copied_where_the_strides_allow(name):
    x = VIEWS[name](np.zeros((1, 4, 3, 40, 5000), np.float32))
    visionops.resize(x, (2, 2))
    tracemalloc.start()
    visionops.resize(x, (2, 2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4


@each_operation
@pytest.mark.parametrize(
    "dtype", ["uint8", "uint16", "int16", "int32", "int64", "float16", "bfloat16", "float32"]
)
def test_a_tensor_keeps_its_dtype(operation, dtype):
    got = operation(torch.from_numpy(PICTURES).to(getattr(torch, dtype)))
    assert got.dtype == getattr(torch, dtype)
    assert np.array_equal(got.float().numpy(), operation(PICTURES))


def test_channels_last_tensors_stay_so():
    x = torch.rand(2, 3, 9, 9).contiguous(memory_format=torch.channels_last)
    assert visionops.resize(x, (5, 5)).is_contiguous(memory_format=torch.channels_last)


def test_signed_results_saturate():
    x = np.array([[100, -100]], np.int8)
    assert visionops.correlate(x, [[2]]).tolist() == [[127, -128]]
    assert visionops.correlate(x.astype(np.int32), [[1e9]])[0, 0] > 2**31 - 256


@each_operation
def test_an_empty_batch_gives_an_empty_batch(operation):
    assert operation(PICTURES[:0]).shape == (0, *operation(PICTURES).shape[1:])


@each_operation
@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize("step", [1, 2])
def test_out_is_filled_and_nothing_around_it(operation, wrap, step):
    want = operation(PICTURES)
    whole = np.zeros((*want.shape[:-1], step * want.shape[-1] + 3), np.uint8)
    out = wrap(whole)[..., 3::step]
    assert operation(wrap(PICTURES), out=out) is out
    assert np.array_equal(out, want) and whole.sum() == want.sum()


def test_out_may_be_the_input():
    x = PICTURES.copy()
    assert np.array_equal(OPERATIONS["warp"](x, out=x), OPERATIONS["warp"](PICTURES))


def test_out_may_lie_over_the_positions():
    x = PICTURES[0, 0, :2].transpose(1, 2, 0).astype(np.float32, order="C")
    memory = np.random.default_rng(0).uniform(0, 39, (41, 50, 2)).astype(np.float32)
    want = visionops.remap(x, memory[:-1], layout="hwc")
    assert np.array_equal(visionops.remap(x, memory[:-1], layout="hwc", out=memory[1:]), want)


def test_out_may_lie_over_a_later_plane():
    memory = np.random.default_rng(0).integers(0, 256, 3 * 400 * 500, np.uint8)
    luma, chroma = memory[:200_000].reshape(400, 500).copy(), memory[:100_000].reshape(200, 250, 2)
    frame = visionops.Yuv((luma, chroma), "NV12", "bt709")
    want, _ = visionops.model_input(frame, (400, 500), dtype="uint8")
    got, _ = visionops.model_input(frame, (400, 500), dtype="uint8", out=memory.reshape(want.shape))
    assert np.array_equal(got, want)


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy])
def test_a_kernel_for_each_channel_takes_out(wrap):
    x, kernels = wrap(PICTURES.copy()), np.eye(3)[:, None]
    want = visionops.correlate(x, kernels)
    assert visionops.correlate(x, kernels, out=x) is x and np.array_equal(x, want)
    with pytest.raises(ValueError, match="must be uint8"):
        visionops.correlate(x, kernels, out=x[0])


def test_one_big_endian_pixel_keeps_its_value():
    assert visionops.resize(np.array([[3]], ">u2"), (1, 1)).item() == 3


def test_small_arguments_may_be_bfloat16():
    kernel = torch.tensor([[2]], dtype=torch.bfloat16)
    assert visionops.correlate(torch.ones(1, 1), kernel).item() == 2


class Foreign:
    """All that this array offers is DLPack."""

    def __init__(self, array):
        self.array = array
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def from_dlpack(array):
    """The package looks for this in the module of an array's class."""
    return Foreign(array)


@each_operation
def test_any_array_with_dlpack_comes_back_as_its_own_kind(operation):
    got = operation(Foreign(PICTURES))
    assert isinstance(got, Foreign) and np.array_equal(got.array, operation(PICTURES))


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda x: visionops.resize(x.tolist(), 4), TypeError, "not list"),
        (lambda x: visionops.resize(x.astype(float), 4), TypeError, "float64"),
        (lambda x: visionops.resize(np.ma.array(x), 4), TypeError, "masked"),
        (lambda x: visionops.resize(x.ravel(), 4), ValueError, "a height and a width"),
        (lambda x: visionops.resize(x[:, :0], 4), ValueError, "no pixels"),
        (lambda x: visionops.resize(x, (4, 0)), ValueError, "the width of size is 0"),
        (lambda x: visionops.resize(x, (4.5, 4)), TypeError, "whole number"),
        (lambda x: visionops.resize(x, 4, mode="cubic"), ValueError, "'bicubic'"),
        (lambda x: visionops.resize(x, 4, layout="nhwc"), ValueError, "'hwc'"),
        (lambda x: visionops.resize(x, 4, out=x), ValueError, r"shape \(3, 4, 5\)"),
        (lambda x: visionops.lbp_rotate(x, out=torch.tensor(x)), TypeError, "same kind"),
        (
            lambda x: visionops.lbp_rotate(x, out=np.broadcast_to(x, x.shape)),
            ValueError,
            "read-only",
        ),
        (lambda x: visionops.lbp_rotate(x, kernel_size=4), ValueError, "3, 5 or 7"),
        (lambda x: visionops.lbp_rotate(x.astype(int) << 24), ValueError, "could not hold"),
        (lambda x: visionops.lbp_rotate(torch.ones(3, 3, device="meta")), TypeError, "on the CPU"),
        (lambda x: visionops.warp_affine(x, np.zeros((2, 3))), ValueError, "singular"),
        (lambda x: visionops.warp_affine(x, np.ones((3, 3))), ValueError, "warp_perspective"),
        (lambda x: visionops.warp_affine(x, TURN, fill=(1, 2)), ValueError, "1 or 3"),
        (lambda x: visionops.remap(x, np.zeros((4, 4, 3), "f4")), ValueError, r"\(H, W, 2\)"),
        (lambda x: visionops.correlate(x, [1, 2, 1]), ValueError, "kernel must have the shape"),
        (lambda x: visionops.correlate(x, [[np.nan]]), ValueError, "finite"),
        (lambda x: visionops.correlate(x, np.eye(3), method="separable"), ValueError, "separable"),
        (lambda x: visionops.correlate(x, [[1]], gain=torch.ones(())), TypeError, "plain numbers"),
        (lambda x: visionops.resize(x, (4, 4), box=(0, 0, 51, 9)), ValueError, "inside"),
        (lambda x: visionops.roi_sum(x, visionops.Zones(x[:, 1:])), ValueError, "masks are"),
        (lambda x: visionops.argmax(x), TypeError, "floats"),
        (lambda x: visionops.roi_sum(x, [[9, 9, 2, 2]]), ValueError, "box_format"),
        (lambda x: visionops.roi_sum(x, [[0, 0, np.nan, 2]]), ValueError, "not finite"),
        (lambda x: visionops.roi_sum(x, [0, 0, 2, 2]), ValueError, r"\(N, 4\)"),
        (lambda x: visionops.confusion_matrix(x, x[0]), ValueError, "argmax"),
        (lambda x: visionops.confusion_matrix(x, x, num_classes=3), ValueError, "class"),
        (lambda x: visionops.model_input(x.T, (8, 8)), ValueError, "layout='hwc'"),
        (lambda x: visionops.model_input(x, (8, 8), std=0), ValueError, "above 0"),
        (lambda x: visionops.model_input(x.astype(int), (8, 8)), TypeError, "white"),
        (lambda x: visionops.resize(visionops.Sample(x, mask=x[0, 1:]), 4), ValueError, "mask"),
    ],
)
def test_a_bad_argument_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call(PICTURES[0, 0].copy())


def test_gradients_are_refused_unless_they_are_switched_off():
    x = torch.ones(3, 8, 8, requires_grad=True)
    with pytest.raises(ValueError, match="x requires a gradient"):
        visionops.resize(x, 4)
    with pytest.raises(ValueError, match="kernel requires a gradient"):
        visionops.correlate(x.detach(), x[0])
    with torch.no_grad():
        assert visionops.resize(x, 4).sum() == 48


def test_threads_do_not_disturb_each_other():
    pictures = [np.full((3, 200, 300), value, np.uint8) for value in range(40)]
    matrix = visionops.ConfusionMatrix(40)

    def work(picture):
        result = visionops.resize(picture, (77, 99))
        matrix.update(result, result)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, pictures))
    assert np.array_equal(matrix.matrix(), np.eye(40) * 3 * 77 * 99)


def shrink(batch):
    return visionops.resize(torch.stack(batch), (100, 100))


def test_a_dataloaders_workers_can_call_after_the_parent_has_used_threads():
    pictures = list(torch.randint(0, 256, (4, 3, 1000, 1000), dtype=torch.uint8))
    want = shrink(pictures)
    loader = torch.utils.data.DataLoader(pictures, 2, num_workers=2, collate_fn=shrink, timeout=60)
    assert torch.equal(torch.cat(list(loader)), want)


def test_the_package_needs_neither_torch_nor_gstreamer():
    script = """
import sys, numpy, visionops
assert visionops.roi_sum(numpy.ones((4, 4), "u1"), [[0, 0, 2, 3]]).item() == 6
assert not {"torch", "gi"} & set(sys.modules)
assert "libgst" not in open("/proc/self/maps").read()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_matrix_counts_arrays_whose_form_repeats_or_changes():
    total, labels = visionops.ConfusionMatrix(4), PICTURES.reshape(-1, 40, 50) % 4
    forms = [
        lambda x: x,
        lambda x: x[:, :25],
        lambda x: x[:, ::2],
        lambda x: x.astype(np.int64),
        lambda x: x.astype(np.int8),
        lambda x: x.astype(">u2"),
    ]
    for form in forms:
        total.reset()
        want = np.zeros((4, 4), np.int64)
        for pred, truth in zip(labels[:3], labels[3:6], strict=True):
            plain = np.array(form(truth), np.uint8)
            for pair in [(form(pred), plain)] * 2 + [(plain, form(pred))] * 2:
                total.update(*pair)
                np.add.at(want, pair[::-1], 1)
        assert np.array_equal(total.matrix(), want)


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", "f8", "i4", "i8"])
def test_boxes_may_have_any_dtype(dtype):
    x, boxes = PICTURES[0, 0], [[2, 3, 20, 10], [5, 1, 7, 30]]
    given = np.array(boxes, dtype)
    for form in "xyxy", "xywh":
        sums, want = (visionops.roi_sum(x, it, box_format=form) for it in (given, boxes))
        assert np.array_equal(sums, want)
    _, placements = visionops.model_crops(x, given, (8, 8), box_format="xywh")
    assert [list(placement.source_rect) for placement in placements] == boxes
