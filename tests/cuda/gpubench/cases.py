# SPDX-License-Identifier: LGPL-2.1-or-later
"""The rows, each with its peer in torch. Both sides start and end with the same types and layout.

The content is generated, since a GPU machine may have nothing else.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
import torch.nn.functional as functional

from binding import confmat, conv, lbp, lbp_reference, resize, roisum, warp
from binding.core import aligned


@dataclass
class Case:
    ours: Callable  # a bound call
    peer: Callable  # gives a tensor
    tolerance: float = 0
    convert: Callable = np.asarray  # brings what ours gives to the peer's form


def sized(device, *sides):
    return [max(side // 8, 16) if device.is_emulated else side for side in sides]


def smooth_noise(width, height, channels, cell):
    generator = torch.Generator().manual_seed(cell)
    noise = torch.randn(1, channels, height // cell + 2, width // cell + 2, generator=generator)
    return functional.interpolate(noise, (height, width), mode="bicubic")[0]


def photo(width, height, channels):
    """Float32 CHW from 0 to 255, with detail at every scale and most at the coarse ones."""
    layers = (smooth_noise(width, height, channels, cell) * cell**0.5 for cell in (1, 4, 16, 64))
    return (128 + 5 * sum(layers)).clamp(0, 255)


def frame(device, channels):
    """1080p uint8 HWC, as an array and as a tensor on the device."""
    pixels = photo(*sized(device, 1920, 1080), channels).byte().permute(1, 2, 0).contiguous()
    return aligned(pixels.numpy()), pixels.to(device.for_torch)


def in_floats(pixels, work):
    """On a GPU torch filters only floats."""
    result = work(pixels.permute(2, 0, 1)[None].float())
    return result[0].permute(1, 2, 0).round_().clamp_(0, 255).byte()


def resize_floats(device, method):
    width, height, out_width, out_height = sized(device, 438, 906, 196, 320)
    planes = photo(width, height, 3)[None]
    ours = resize.prepare(
        aligned(planes.numpy()), out_width, out_height, method, layout="chw", context=device.context
    )
    size, planes = (out_height, out_width), planes.to(device.for_torch)
    return Case(
        ours, partial(functional.interpolate, planes, size, mode=method, antialias=True), 0.1
    )


def resize_frame(device):
    array, pixels = frame(device, 3)
    height, width = (side // 2 for side in array.shape[:2])
    work = partial(functional.interpolate, size=(height, width), mode="bicubic", antialias=True)
    ours = resize.prepare(array, width, height, "bicubic", context=device.context)
    return Case(ours, partial(in_floats, pixels, work), 1)


def warp_frame(device):
    array, pixels = frame(device, 3)
    height, width = array.shape[:2]
    matrix = warp.about_centre((width, height), 30, 0.9)
    to_unit = np.array([[2 / width, 0, -1], [0, 2 / height, -1], [0, 0, 1]])
    theta = torch.from_numpy(to_unit @ np.linalg.inv(to_unit @ matrix))[None, :2]
    grid = functional.affine_grid(theta, (1, 3, height, width), align_corners=False)
    grid = grid.float().to(device.for_torch)
    work = partial(functional.grid_sample, grid=grid, mode="bicubic", align_corners=False)
    ours = warp.prepare(array, matrix, method="bicubic", context=device.context)
    return Case(ours, partial(in_floats, pixels, work), 1)


def fast_length(least):
    """The next length that has no prime factor above 7, which cuFFT does fastest."""
    return next(n for n in range(least, 2 * least + 1) if 210**12 % n == 0)


def convolve_frame(device, channels, side, by_fft):
    array, pixels = frame(device, channels)
    height, width = array.shape[:2]
    kernel = np.random.default_rng(0).random((side, side))
    kernel /= kernel.sum()
    weights = torch.from_numpy(kernel).float().to(device.for_torch)
    size = fast_length(height + side - 1), fast_length(width + side - 1)
    spectrum = torch.fft.rfft2(weights, size).conj().resolve_conj()
    filters = weights.expand(channels, 1, side, side).contiguous()

    def work(planes):
        padded = functional.pad(planes, [side // 2] * 4, mode="reflect")
        if not by_fft:
            return functional.conv2d(padded, filters, groups=channels)
        return torch.fft.irfft2(torch.fft.rfft2(padded, size) * spectrum, size)[
            ..., :height, :width
        ]

    ours = conv.prepare(array, kernel, context=device.context)
    return Case(ours, partial(in_floats, pixels, work), 1)


def count_labels(device, classes, width, height):
    """Patches of one class each, and a prediction that has them a little out of place."""
    truth = smooth_noise(*sized(device, width, height), classes, 64).argmax(0).byte()
    pred = truth.roll((2, 3), (0, 1))
    counter = confmat.ConfusionMatrix(classes, context=device.context)
    ours = counter.prepare(aligned(truth.numpy()), aligned(pred.numpy()))
    truth, pred = (labels.flatten().to(device.for_torch) for labels in (truth, pred))

    def peer():
        cells = torch.bincount(truth.int() * classes + pred, minlength=classes**2)
        return cells.view(classes, classes).cpu()

    return Case(ours, peer, convert=confmat.ConfusionMatrix.matrix)


def sum_boxes(device, planes, count):
    """Both take the boxes from the host, and bring the sums there."""
    boxes = roisum.random_boxes(count, planes.shape[2], planes.shape[1])
    ours = roisum.prepare(aligned(planes.numpy()), boxes, layout="chw", context=device.context)
    is_float = planes.is_floating_point()
    wide = torch.float64 if is_float else torch.int32
    planes, boxes = planes.to(device.for_torch), torch.from_numpy(boxes).long()

    def peer():
        left, top, width, height = boxes.to(device.for_torch).T
        right, bottom = left + width, top + height
        table = functional.pad(planes.cumsum(2, dtype=wide).cumsum(1, dtype=wide), (1, 0, 1, 0))
        sums = table[:, bottom, right] - table[:, top, right]
        return (sums - table[:, bottom, left] + table[:, top, left]).T[None].cpu()

    return Case(ours, peer, 1e-6 * 255 * planes[0].numel() if is_float else 0)


def sum_frame(device, count):
    return sum_boxes(device, photo(*sized(device, 1920, 1080), 1).byte(), count)


def sum_features(device):
    return sum_boxes(device, photo(*sized(device, 64, 64, 256)), 1000)


def turn_windows(device, planes):
    """planes is NCHW, cut here to whole windows."""
    rows, columns = (side // 3 for side in planes.shape[2:])
    planes = planes[..., : 3 * rows, : 3 * columns].contiguous()
    ours = lbp.prepare(aligned(planes.numpy()), layout="chw", context=device.context)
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

    return Case(ours, peer)


def turn_frame(device):
    return turn_windows(device, photo(*sized(device, 1920, 1080), 1).byte()[None])


def turn_patches(device):
    return turn_windows(device, photo(33, 33, 3 * sized(device, 128)[0]).view(-1, 3, 33, 33))


@dataclass
class Row:
    name: str
    make: Callable[..., Case]
    options: tuple = ()
    # The aim on an H100 is one of the two: a time, or the peer's time over ours.
    microseconds: float | None = None
    ratio: float | None = None
    peer: str = "torch"


ROWS = [
    Row("resize float32 3x906x438, bilinear", resize_floats, ("bilinear",), 8),
    Row("resize float32 3x906x438, bicubic", resize_floats, ("bicubic",), 10),
    Row("resize RGB 1080p to half, bicubic", resize_frame, (), 15),
    Row("warp RGB 1080p, bicubic", warp_frame, (), 40),
    Row("convolution RGB 1080p, 7x7", convolve_frame, (3, 7, False), 35),
    Row("convolution GRAY8 1080p, 63x63", convolve_frame, (1, 63, True), ratio=2, peer="cuFFT"),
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
