# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Python package takes what torch, torchvision and OpenCV hand to their users."""

import warnings

import numpy as np
import pytest
import torch
from torch.utils.data import default_collate
from torchvision import tv_tensors
from torchvision.transforms import v2

import visionops

PICTURE = torch.from_numpy(np.random.default_rng(0).integers(0, 256, (3, 40, 50), np.uint8))
MASK = tv_tensors.Mask((PICTURE[0] > 127) * 9)
BOXES = tv_tensors.BoundingBoxes([[4.0, 6, 20, 10]], format="xywh", canvas_size=(40, 50))
PLACEMENT = visionops.model_input(PICTURE, (16, 16))[1]
SHIFT = [[1, 0, 0.5], [0, 1, 0]]
MOVES = {
    "resize": lambda x, **options: visionops.resize(x, (20, 30), **options),
    "warp": lambda x, **options: visionops.warp_affine(x, SHIFT, **options),
    "remap": lambda x, **options: visionops.remap(x, torch.full((5, 5, 2), 1.25), **options),
}


@pytest.mark.parametrize(
    "call",
    [
        lambda boxes, **form: visionops.roi_sum(PICTURE, boxes, **form),
        lambda boxes, **form: visionops.model_crops(PICTURE, boxes, (8, 8), **form)[0],
        lambda boxes, **form: visionops.boxes_to_input(boxes, PLACEMENT, **form),
        lambda boxes, **form: visionops.resize(visionops.Sample(PICTURE, boxes, **form), 8).boxes,
    ],
)
def test_bounding_boxes_are_never_read_in_another_format(call):
    with pytest.raises(ValueError, match="format XYWH, but box_format is 'xyxy'"):
        call(BOXES)
    assert torch.equal(call(BOXES, box_format="xywh"), call(BOXES.data, box_format="xywh"))


@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
def test_a_mask_or_boxes_are_not_filtered_as_a_picture(move):
    with pytest.raises(ValueError, match="would blend its ids"):
        move(MASK)
    assert set(move(MASK, mode="nearest").unique().tolist()) <= {0, 9}
    with pytest.raises(TypeError, match="not BoundingBoxes"):
        move(BOXES)


def test_torchvision_can_go_on_with_a_sample():
    given = visionops.Sample(tv_tensors.Image(PICTURE), BOXES, MASK, box_format="xywh")
    moved = visionops.resize(given, (80, 100))
    image, boxes, mask = v2.RandomHorizontalFlip(1)(moved.image, moved.boxes, moved.mask)
    assert boxes.tolist() == [[52, 12, 40, 20]]
    assert torch.equal(image, moved.image.flip(-1)) and torch.equal(mask, moved.mask.flip(-1))


def test_a_sample_needs_an_ignore_index():
    with pytest.raises(TypeError, match="ignore_index must be a whole number, not None"):
        visionops.warp_affine(visionops.Sample(PICTURE, mask=MASK, ignore_index=None), SHIFT)


def test_placements_come_through_a_dataloader():
    other = visionops.model_input(PICTURE[:, :20], (16, 16), fit="letterbox")[1]
    batch, logits = default_collate([PLACEMENT, other]), PICTURE[:, :4, :4].float()
    assert batch.unbatch() == [PLACEMENT, other]
    with pytest.raises(ValueError, match=r"batch of 2.*unbatch"):
        visionops.labels_to_source(logits, batch)
    labels = visionops.labels_to_source(logits, default_collate([other]))
    assert torch.equal(labels, visionops.labels_to_source(logits, other))


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy])
def test_a_forgotten_layout_is_warned_of(wrap):
    picture = np.zeros((67, 71, 3), np.uint8)
    with pytest.warns(UserWarning, match="pass layout='hwc'"):
        visionops.resize(wrap(picture), (8, 8))
    with pytest.warns(UserWarning, match="pass layout='chw'"):
        visionops.resize(wrap(picture.transpose(2, 0, 1)), (8, 8), layout="hwc")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        visionops.resize(wrap(picture), (8, 8), layout="hwc")
        visionops.resize(wrap(np.zeros((512, 4, 4), np.float32)), (8, 8))


@pytest.mark.filterwarnings("ignore")
def test_tracing_is_refused():
    visionops.resize(PICTURE, (8, 8))
    with pytest.raises(ValueError, match="cannot be traced"):
        torch.jit.trace(lambda x: visionops.resize(x, (8, 8)), PICTURE)


def test_torchvisions_forms_of_a_size_and_a_mean():
    assert visionops.resize(PICTURE, [20]).shape == v2.functional.resize(PICTURE, [20]).shape
    mean = torch.tensor([0.25, 0.5, 0.75])
    want, _ = visionops.model_input(PICTURE, (8, 8), mean=(0.25, 0.5, 0.75))
    for form in mean.view(3, 1, 1), list(mean):
        assert torch.equal(visionops.model_input(PICTURE, (8, 8), mean=form)[0], want)
