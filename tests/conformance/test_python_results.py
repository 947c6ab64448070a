# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the Python package adds to the kernels agrees with torch, torchvision and OpenCV."""

import pickle

import cv2
import numpy as np
import pytest
import torch
from sklearn import metrics
from torchvision import tv_tensors
from torchvision.ops import box_convert
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional

import visionops

random = np.random.default_rng(1)
BOXES = torch.tensor([[4.0, 6, 30, 20], [20, 10, 58, 39], [0, 0, 2, 2]])


def sample_of(boxes=BOXES, **fields):
    instances = torch.zeros(len(BOXES), 40, 60, dtype=torch.bool)
    for mask, (left, top, right, bottom) in zip(instances, BOXES.int(), strict=True):
        mask[top:bottom, left:right] = True
    return visionops.Sample(torch.rand(3, 40, 60), boxes, instances.sum(0), instances, **fields)


@pytest.mark.parametrize("size", [(13, 90), 21])
@pytest.mark.parametrize("box_format", ["xyxy", "xywh", "cxcywh"])
def test_a_resized_sample_equals_torchvision(size, box_format):
    sample = sample_of(box_convert(BOXES, "xyxy", box_format), box_format=box_format)
    got = visionops.resize(sample, size)
    boxes = tv_tensors.BoundingBoxes(sample.boxes, format=box_format, canvas_size=(40, 60))
    torch.testing.assert_close(got.image, functional.resize(sample.image, size), atol=1e-4, rtol=0)
    torch.testing.assert_close(got.boxes, functional.resize(boxes, size).data)
    masks = torch.cat([sample.mask[None], sample.instances])
    want = functional.resize(masks, size, InterpolationMode.NEAREST_EXACT)
    assert got.mask.dtype == torch.int64 and torch.equal(got.mask, want[0])
    assert got.instances.dtype == torch.bool and torch.equal(got.instances, want[1:].bool())


def test_a_warped_sample_equals_torchvision():
    sample, pose = sample_of(), {"angle": 25, "translate": [3, -2], "scale": 0.9, "shear": [8, -5]}
    got = visionops.warp_affine(sample, visionops.affine_matrix((40, 60), **pose))
    want = functional.affine(sample.image, **pose, interpolation=InterpolationMode.BILINEAR)
    torch.testing.assert_close(got.image, want, atol=1e-4, rtol=0)
    boxes = tv_tensors.BoundingBoxes(BOXES, format="xyxy", canvas_size=(40, 60))
    torch.testing.assert_close(got.boxes, functional.affine(boxes, **pose).data)
    mask = functional.affine(tv_tensors.Mask(sample.mask), **pose, fill=255)
    assert (got.mask != mask).sum() <= 2  # which lie on a tie


def test_a_box_that_leaves_the_picture_keeps_its_row():
    got = visionops.warp_affine(sample_of(), [[1, 0, -10], [0, 1, 0]])
    assert got.boxes.tolist() == [[0, 6, 20, 20], [10, 10, 48, 39], [0, 0, 0, 2]]
    assert (got.mask[:, -10:] == 255).all() and not got.instances[..., -10:].any()


def test_no_boxes_and_no_instances_stay_none_at_all():
    got = visionops.resize(visionops.Sample(torch.rand(8, 8), [], None, torch.ones(0, 8, 8)), 4)
    assert got.boxes.shape == (0, 4) and got.instances.shape == (0, 4, 4)


def test_an_ignore_index_that_the_mask_cannot_hold_is_refused():
    sample = visionops.Sample(np.ones((4, 4), "u1"), mask=np.ones((4, 4), "u1"), ignore_index=-100)
    with pytest.raises(ValueError, match="uint8 cannot hold"):
        visionops.warp_affine(sample, np.eye(3))


def test_a_box_across_the_horizon_is_refused():
    with pytest.raises(ValueError, match="box 1 crosses the horizon"):
        visionops.warp_perspective(sample_of(), [[1, 0, 0], [0, 1, 0], [-0.02, 0, 1]])


def test_opencvs_matrices_can_be_used_as_they_are():
    picture = cv2.GaussianBlur(random.random((40, 60, 3), np.float32), (0, 0), 3)
    matrix = np.array([[0.9, 0.2, 3], [-0.1, 1.3, 1], [0.002, 0.001, 1]])
    options = {"convention": "opencv", "layout": "hwc", "border": "replicate"}
    for ours, theirs, rows in [
        (visionops.warp_affine, cv2.warpAffine, 2),
        (visionops.warp_perspective, cv2.warpPerspective, 3),
    ]:
        want = theirs(picture, matrix[:rows], (70, 50), borderMode=cv2.BORDER_REPLICATE)
        assert np.abs(ours(picture, matrix[:rows], (50, 70), **options) - want).max() < 1e-4


def test_remap_equals_opencv_and_boxes_enclose_their_masks():
    sample = sample_of()
    y, x = np.mgrid[:45, :55].astype(np.float32)
    positions = np.stack([x + 4 * np.sin(y / 5), y + 3 * np.cos(x / 7) - 2], axis=-1)
    got = visionops.remap(sample, torch.from_numpy(positions))
    want = cv2.remap(sample.image[0].numpy(), positions, None, cv2.INTER_LINEAR)
    assert np.abs(got.image[0].numpy() - want).max() < 1e-4
    for box, mask in zip(got.boxes, got.instances, strict=True):
        left, top, width, height = cv2.boundingRect(mask.numpy().astype(np.uint8))
        assert box.tolist() == [left, top, left + width, top + height]


@pytest.mark.parametrize("layout", ["chw", "hwc"])
def test_a_kernel_for_each_channel_equals_depthwise_conv2d(layout):
    x, kernels = torch.rand(2, 3, 20, 30), torch.rand(3, 5, 3) / 15
    want = torch.nn.functional.conv2d(x, kernels[:, None], padding="same", groups=3)
    if layout == "hwc":
        x, want = x.permute(0, 2, 3, 1).contiguous(), want.permute(0, 2, 3, 1)
    torch.testing.assert_close(
        visionops.correlate(x, kernels, layout=layout), want, atol=1e-4, rtol=0
    )


def test_a_kernel_that_was_changed_in_place_gets_a_new_plan():
    x, kernel = np.ones((3, 3), np.float32), np.ones((1, 1))
    assert visionops.correlate(x, kernel).sum() == 9
    kernel *= 2
    assert visionops.correlate(x, kernel).sum() == 18


@pytest.mark.parametrize("least, most", [(0, 1), (0, 2**16), (0, 2**40), (-(2**50), 2**50)])
def test_sums_of_int64_are_exact(least, most):
    x = torch.randint(least, most, (2, 3, 40, 60))
    want = [x[..., y0:y1, x0:x1].sum((-2, -1)) for x0, y0, x1, y1 in BOXES.int()]
    assert torch.equal(visionops.roi_sum(x, BOXES), torch.stack(want, dim=1))


@pytest.mark.parametrize(
    "box_format, box",
    [
        ("xyxy", [-3, 0.6, 4.4, 3.5]),
        ("yxyx", [1, -3, 3, 4]),
        ("cxcywh", [2, 2, 4, 2]),
        ("xywh", np.array([-3, 1, 7, 2], np.int32)),
    ],
)
def test_a_pixel_is_in_a_box_when_its_centre_is(box_format, box):
    x = random.random((8, 8), np.float32)
    boxes = np.array([box])
    assert visionops.roi_sum(x, boxes, box_format=box_format) == pytest.approx(x[1:3, :4].sum())
    assert visionops.roi_variance(x, boxes, box_format=box_format) == pytest.approx(
        x[1:3, :4].var()
    )


@pytest.mark.parametrize("shape", [(), (0,), (50_000,), (0, 4, 4), (3, 20, 30), (2, 40_000)])
@pytest.mark.parametrize("ignoring", ["nothing", "index", "mask", "both"])
def test_labels_of_any_shape_are_counted(shape, ignoring):
    pred, truth = torch.randint(0, 7, (2, *shape))
    by_index, by_mask = torch.rand(2, *shape) < 0.2
    options, counted = {}, torch.ones(shape, dtype=torch.bool)
    if ignoring in ("index", "both"):
        truth, counted = truth.masked_fill(by_index, -100), ~by_index
        options["ignore_index"] = -100
    mask = by_mask if ignoring in ("mask", "both") else None
    counted = counted if mask is None else counted & ~mask
    want = torch.bincount((truth * 7 + pred)[counted], minlength=49).reshape(7, 7)
    got = visionops.confusion_matrix(pred, truth, num_classes=7, ignore_mask=mask, **options)
    assert got.dtype == torch.int64 and torch.equal(got, want)
    total = visionops.ConfusionMatrix(7, **options)
    for _ in range(2):
        total.update(pred, truth, ignore_mask=mask)
    assert np.array_equal(total.matrix(), 2 * want.numpy())


@pytest.mark.parametrize("label", [7, -1, 65536, 2**32, 2**40 + 1])
@pytest.mark.parametrize("shape", [(100, 100), (10_000,)])
def test_a_label_outside_the_classes_counts_nothing(label, shape):
    total, labels = visionops.ConfusionMatrix(7), np.zeros(shape, np.int64)
    labels.flat[-1] = label
    with pytest.raises(ValueError):
        total.update(labels, np.zeros_like(labels))
    assert total.scores().pixels == 0 and np.isnan(total.scores().miou)


@pytest.mark.parametrize("classes", [None, 400])
@pytest.mark.parametrize("ignore_index", [None, -1, 0, 255, 65535, 65539])
@pytest.mark.parametrize("top", [9, 254, 255, 256])
def test_wide_labels_count_as_floats_do(classes, ignore_index, top):
    """Integers are narrowed to bytes or words, whose largest value then stands for the ignored."""
    pred, truth = random.choice([0, 3, top, ignore_index or 0], (2, 40, 70))
    mask = random.random(truth.shape) < 0.2
    results = []
    for dtypes in ("f4", "f4"), ("i8", "i8"), ("i4", "i8"):
        total = visionops.ConfusionMatrix(classes, ignore_index=ignore_index)
        for ignore_mask in None, mask:
            total.update(pred.astype(dtypes[0]), truth.astype(dtypes[1]), ignore_mask=ignore_mask)
        results.append((total.matrix().tolist(), total.missed().tolist()))
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_narrow_labels_take_a_mask(dtype):
    labels, mask = np.array([[1, 0, 255]], dtype), np.array([[False, True, False]])
    options = {"ignore_mask": mask, "ignore_index": 255}
    assert visionops.confusion_matrix(labels, labels, **options).tolist() == [[0, 0], [0, 1]]


def test_ignored_pixels_may_hold_any_label():
    labels, mask = np.array([[1, 2**40, -7]]), np.array([[False, True, True]])
    assert visionops.confusion_matrix(labels, labels, ignore_mask=mask).tolist() == [[0, 0], [0, 1]]


@pytest.mark.parametrize("size", [None, (31, 47)])
def test_argmax_equals_torch(size):
    logits = torch.from_numpy(random.random((2, 5, 9, 11), np.float32))
    enlarged = torch.nn.functional.interpolate(logits, size or (9, 11), mode="bilinear")
    assert torch.equal(visionops.argmax(logits, size), enlarged.argmax(1).byte())


def test_a_sample_follows_the_box_that_is_resized():
    mask = np.zeros((40, 60), np.uint8)
    mask[12:20, 30:38] = 1
    sample = visionops.Sample(mask, [[30, 12, 38, 20]], mask)
    moved = visionops.resize(sample, (40, 20), box=(20, 10, 60, 30))
    assert moved.boxes.tolist() == [[5, 4, 9, 20]]
    assert moved.mask[4:20, 5:9].sum() == moved.mask.sum() == 64


def test_one_number_shears_along_x_as_in_torchvision():
    one, two = (visionops.affine_matrix((9, 9), shear=shear) for shear in (10, (10, 0)))
    assert np.array_equal(one, two)


def test_the_number_of_classes_follows_each_call():
    for top in 9, 2:
        labels = np.array([[0, top]])
        assert visionops.confusion_matrix(labels, labels).shape == (top + 1, top + 1)


def test_merged_scores_equal_scikit_learn():
    pred, truth = random.choice([0, 1, 2, 5], (2, 2, 30, 30))
    pred[0, 0], pred[1], truth[1] = 255, pred[1] % 5, truth[1] % 5
    parts = [visionops.ConfusionMatrix(ignore_index=255) for _ in pred]
    for part, *pair in zip(parts, pred, truth, strict=True):
        part.update(*pair)
    scores = (pickle.loads(pickle.dumps(parts[1])) + parts[0]).scores()
    flat, present = (truth.ravel(), pred.ravel()), {"labels": [0, 1, 2, 5]}
    assert np.isnan(scores.iou[3:5]).all() and scores.pixels == truth.size
    for got, want in [
        (scores.miou, metrics.jaccard_score(*flat, average="macro", **present)),
        (scores.fw_iou, metrics.jaccard_score(*flat, average="weighted", **present)),
        (scores.mean_dice, metrics.f1_score(*flat, average="macro", **present)),
        (scores.mean_accuracy, metrics.recall_score(*flat, average="macro", **present)),
        (scores.pixel_accuracy, metrics.accuracy_score(*flat)),
        (scores.kappa, metrics.cohen_kappa_score(*flat)),
    ]:
        assert got == pytest.approx(want, abs=1e-12)
    parts[0].reset()
    assert parts[0].matrix().size == 0
