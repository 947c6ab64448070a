# SPDX-License-Identifier: LGPL-2.1-or-later
"""The rows, and the cases that count and compare samples. pictures.py has the other cases."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as functional

import visionops
from gpubench import pictures
from gpubench.case import Case, Peer, photo, sized, smooth_noise
from references import lbp as lbp_reference
from references.geometry import random_boxes


@functools.cache
def label_map(width: int, height: int, classes: int) -> torch.Tensor:
    return smooth_noise(width, height, classes, 64).argmax(0).byte()


def count_labels(device, classes, width, height):
    """Patches of one class each, and a prediction that has them a little out of place."""
    truth = label_map(*sized(device, width, height), classes)
    pred = truth.roll((2, 3), (0, 1))
    total = visionops.ConfusionMatrix(classes)
    ours = functools.partial(
        total.update, device.upload(pred.numpy()), device.upload(truth.numpy())
    )
    truth, pred = (labels.flatten().to(device.for_torch) for labels in (truth, pred))

    def peer():
        cells = torch.bincount(truth.int() * classes + pred, minlength=classes**2)
        return cells.view(classes, classes).cpu()

    return Case(ours, {"torch": Peer(peer)}, convert=lambda _: total.matrix())


def sum_boxes(device, planes, count):
    """Both take the boxes from the host, and give the sums on the device."""
    boxes = random_boxes(count, planes.shape[2], planes.shape[1])
    ours = functools.partial(
        visionops.roi_sum, device.upload(planes.numpy()), boxes, box_format="xywh"
    )
    is_float = planes.is_floating_point()
    wide = torch.float64 if is_float else torch.int32
    planes, boxes = planes.to(device.for_torch), torch.from_numpy(boxes).long()

    def peer():
        left, top, width, height = boxes.to(device.for_torch).T
        right, bottom = left + width, top + height
        table = functional.pad(planes.cumsum(2, dtype=wide).cumsum(1, dtype=wide), (1, 0, 1, 0))
        sums = table[:, bottom, right] - table[:, top, right]
        return (sums - table[:, bottom, left] + table[:, top, left]).T

    return Case(ours, {"torch": Peer(peer, 1e-6 * 255 * planes[0].numel() if is_float else 0)})


def sum_frame(device, count):
    return sum_boxes(device, photo(*sized(device, 1920, 1080), 1).byte(), count)


def sum_features(device):
    return sum_boxes(device, photo(*sized(device, 64, 64, 256)), 1000)


def turn_windows(device, planes):
    """planes is NCHW, cut here to whole windows."""
    rows, columns = (side // 3 for side in planes.shape[2:])
    planes = planes[..., : 3 * rows, : 3 * columns].contiguous()
    ours = device.bind(visionops.lbp_rotate, planes.numpy())
    cells = np.arange(9).reshape(3, 3)
    turns = [lbp_reference.turn(cells, int(n)).ravel() for n in lbp_reference.steps_by_pattern()]
    bits = np.zeros((3, 3), np.int64)
    bits[lbp_reference.ring(3, 1)] = 1 << np.arange(8)
    turns, bits = (
        torch.tensor(np.array(t), device=device.for_torch) for t in (turns, bits.ravel())
    )
    planes = planes.to(device.for_torch)

    def peer():
        windows = planes.view(-1, 3, columns, 3).transpose(1, 2).reshape(-1, 9)
        turned = windows.gather(1, turns[((windows >= windows[:, 4:5]) * bits).sum(1)])
        return turned.view(-1, columns, 3, 3).transpose(1, 2).reshape(planes.shape)

    return Case(ours, {"torch": Peer(peer)})


def turn_frame(device):
    return turn_windows(device, photo(*sized(device, 1920, 1080), 1).byte()[None])


def turn_patches(device):
    return turn_windows(device, photo(33, 33, 3 * sized(device, 128)[0]).view(-1, 3, 33, 33))


@dataclass
class Row:
    name: str
    make: Callable[..., Case]
    options: tuple = ()
    # An aim on an H100 is one of the two: a time, or the fastest peer's time over ours.
    microseconds: float | None = None
    ratio: float | None = None


FULL_HD = (1920, 1080)
ROWS = [
    Row("NV12 1080p to a 640x640 tensor", pictures.nv12_to_tensor, (), 12),
    Row("32 regions of RGB 1080p to 128x256 tensors", pictures.crop_regions, (32,)),
    Row("resize float32 3x906x438, bilinear", pictures.resize_floats, ("bilinear",), 8),
    Row("resize float32 3x906x438, bicubic", pictures.resize_floats, ("bicubic",), 10),
    Row("resize RGB 1080p to half, bicubic", pictures.resize_frame, (FULL_HD, 0.5, "bicubic"), 15),
    Row("resize RGB 1280x720 to half, area", pictures.resize_frame, ((1280, 720), 0.5, "area")),
    Row("resize RGB 360p to 1080p, bicubic", pictures.resize_frame, ((640, 360), 3, "bicubic")),
    Row("warp RGB 1080p, bicubic", pictures.warp_frame, ("bicubic",), 40),
    Row("warp RGB 1080p, perspective, bilinear", pictures.warp_frame, ("bilinear", 0.3)),
    Row("convolution RGB 1080p, 3x3", pictures.convolve_directly, (3,)),
    Row("convolution RGB 1080p, 7x7", pictures.convolve_directly, (7,), 35),
    Row("convolution GRAY8 1080p, 63x63", pictures.convolve_by_fft, (63,), ratio=2),
    Row("warp, resize and convolution of RGB 1080p", pictures.whole_chain),
    Row("confusion matrix 512x256, 115 classes", count_labels, (115, 512, 256), 10),
    Row("confusion matrix 2048x1024, 19 classes", count_labels, (19, 2048, 1024), 15),
    *(
        Row(f"region sums GRAY8 1080p, {n} boxes", sum_frame, (n,), ratio=5)
        for n in (10, 1000, 100000)
    ),
    Row("region sums float32 256x64x64, 1000 boxes", sum_features, ratio=5),
    Row("LBP rotation GRAY8 1080p", turn_frame, ratio=5),
    Row("LBP rotation float32 128x3x33x33", turn_patches, ratio=5),
]
