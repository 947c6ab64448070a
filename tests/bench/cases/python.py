# SPDX-License-Identifier: LGPL-2.1-or-later
"""The five examples of docs/python.md, from torch tensors, beside plain torch.

Both sides allocate their results. torch is given whatever does not depend on the data ready made,
such as a warp's grid or a kernel's spectrum, and gets its favourite layout.
"""

from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch.nn import functional

import visionops
from bench import native
from bench.harness import Case, Peer, Row, expect_close
from references import lbp

CLASSES, VOID = 115, 255


def floor(reads, writes):
    return native.floor(*([tensor.numpy() for tensor in side] for side in (reads, writes)))


def sums():
    """Running sums in float32 lose digits that we keep, but they are the fastest."""
    torch.manual_seed(0)
    features, corners = torch.rand(64, 120, 160), torch.randint(0, 60, (2000, 2))
    boxes = torch.cat([corners, corners + torch.randint(1, 60, (2000, 2))], dim=1)
    interleaved = features.permute(1, 2, 0).contiguous()
    table = torch.zeros(121, 161, 64)
    rows, columns = table.unbind(0), table.unbind(1)

    def look_up(table):
        places = boxes[:, [3, 1, 3, 1]] * 161 + boxes[:, [2, 2, 0, 0]]
        signs = torch.tensor([1.0, -1, -1, 1]).expand(len(boxes), 4)
        return functional.embedding_bag(
            places, table.view(-1, 64), per_sample_weights=signs, mode="sum"
        )

    def by_cumsum():
        table = functional.pad(features.cumsum(2).cumsum_(1), (1, 0, 1, 0))
        x0, y0, x1, y1 = boxes.T
        return (table[:, y1, x1] - table[:, y0, x1] - table[:, y1, x0] + table[:, y0, x0]).T

    def by_adding_lines():
        """torch's cumsum takes one sample at a time, and its additions take a vector."""
        table[1:, 1:] = interleaved
        for lines in rows, columns:
            for before, line in pairwise(lines[1:]):
                line.add_(before)
        return look_up(table)

    peers = {"torch (cumsum)": by_cumsum, "torch (adding lines)": by_adding_lines}
    run = partial(visionops.roi_sum, features, boxes)
    return Case(run, peers, floor([features], [run()]), tolerance=0.05)


def confusion():
    torch.manual_seed(0)
    pred, truth = torch.randint(0, CLASSES, (2, 256, 512))
    ignored, cells = torch.rand(256, 512) < 0.1, CLASSES * CLASSES
    ones = torch.ones(1, dtype=torch.int64).expand(truth.numel())

    def pairs(dtype):
        """Ignored pixels go to cells of their own. That is faster than masking them out."""
        numbers = torch.add(pred, truth, alpha=CLASSES).to(dtype)
        return numbers.add_(ignored.to(dtype), alpha=cells).view(-1)

    def by_bincount():
        return torch.bincount(pairs(torch.int16), minlength=cells)[:cells].view(CLASSES, CLASSES)

    def by_scatter():
        counts = torch.zeros(2 * cells, dtype=torch.int64).scatter_add_(0, pairs(torch.int64), ones)
        return counts[:cells].view(CLASSES, CLASSES)

    run = partial(visionops.confusion_matrix, pred, truth, num_classes=CLASSES, ignore_mask=ignored)
    peers = {"torch (bincount)": by_bincount, "torch (scatter_add)": by_scatter}
    return Case(run, peers, floor([pred, truth, ignored], [run()]))


def same_sample(ours, theirs):
    image, boxes, mask = theirs
    expect_close(ours.image.numpy(), image.numpy(), 1e-3)
    expect_close(ours.boxes.numpy(), boxes.numpy(), 1e-3)
    assert (ours.mask != mask).sum() < 10, "the masks differ"


def sample():
    torch.manual_seed(0)
    image, mask = torch.rand(3, 480, 640), torch.zeros(480, 640, dtype=torch.int64)
    boxes, size = torch.tensor([[100.0, 80, 300, 240]]), (240, 320)
    mask[80:240, 100:300] = 7
    matrix = visionops.affine_matrix(size, angle=15, translate=[10, 0], scale=0.9)

    y, x = np.mgrid[:240, :320] + 0.5
    points = (np.dstack([x, y]) - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T
    grid = torch.tensor(points / (160, 120) - 1, dtype=torch.float32)[None]
    # One look-up takes the mask through both steps.
    outside = torch.tensor(((points < 0) | (points >= (320, 240))).any(-1))
    places = torch.tensor((2 * points.astype(int) + 1) @ (1, 640)).masked_fill(outside, 0).view(-1)
    linear, shift = torch.tensor(matrix[:, :2].T / 2).float(), torch.tensor(matrix[:, 2]).float()
    corners, limits = torch.tensor([[0, 1], [2, 1], [0, 3], [2, 3]]), torch.tensor([320.0, 240] * 2)

    def with_torch(batch):
        small = functional.interpolate(batch, size, mode="bilinear", antialias=True)
        moved = torch.cat((boxes[:, corners] @ linear + shift).aminmax(dim=1), 1)
        labels = mask.view(-1).index_select(0, places).view(size).masked_fill_(outside, VOID)
        warped = functional.grid_sample(small, grid, align_corners=False)
        return warped[0], moved.clamp_(min=0).minimum(limits), labels

    def run():
        small = visionops.resize(visionops.Sample(image, boxes, mask), size)
        return visionops.warp_affine(small, matrix)

    interleaved = image[None].contiguous(memory_format=torch.channels_last)
    peers = {
        "torch": Peer(partial(with_torch, image[None]), convert=tuple),
        "torch (channels last)": Peer(partial(with_torch, interleaved), convert=tuple),
    }
    return Case(run, peers, floor([image, mask], [run().image, run().mask]), check=same_sample)


def rotation():
    torch.manual_seed(0)
    batch = torch.rand(128, 3, 33, 33)
    cells, bits = np.arange(9).reshape(3, 3), np.zeros((3, 3), np.float32)
    turns = torch.tensor(
        np.array([lbp.turn(cells, int(n)).ravel() for n in lbp.steps_by_pattern()])
    )
    bits[lbp.ring(3, 1)] = 1 << np.arange(8)
    bits, turns_by_cell = torch.tensor(bits.ravel()), turns.T.contiguous()

    def by_windows():
        windows = batch.view(-1, 3, 11, 3).transpose(1, 2).reshape(-1, 9)
        patterns = ((windows >= windows[:, 4:5]).float() @ bits).long()
        turned = windows.gather(1, turns.index_select(0, patterns))
        return turned.view(-1, 11, 3, 3).transpose(1, 2).reshape(batch.shape)

    def by_cells():
        """With a long row for each of a window's nine cells, the comparisons take vectors."""
        rows = batch.view(-1, 3, 11, 3).permute(1, 3, 0, 2).reshape(9, -1)
        patterns = (bits @ torch.ge(rows, rows[4], out=torch.empty_like(rows))).long()
        turned = rows.gather(0, turns_by_cell.index_select(1, patterns))
        return turned.view(3, 3, -1, 11).permute(2, 0, 3, 1).reshape(batch.shape)

    peers = {"torch (by windows)": by_windows, "torch (by cells)": by_cells}
    return Case(partial(visionops.lbp_rotate, batch), peers, floor([batch], [batch]))


def convolution(method):
    """Whichever method we are told to use, torch may use any."""
    torch.manual_seed(0)
    image, line = torch.rand(3, 240, 320), torch.hann_window(15) / 7.5
    kernel, size = torch.outer(line, line), (256, 336)
    spectrum = torch.fft.rfft2(kernel.flip(0, 1), size, norm="forward")
    whole, across, down = (
        weights.expand(3, 1, -1, -1).contiguous() for weights in (kernel, line[None], line[:, None])
    )
    # A band matrix filters every column or every row in one product.
    left, right = (
        functional.conv1d(torch.eye(side)[:, None], line[None, None], padding=7)[:, 0]
        for side in (240, 320)
    )
    left = left.T.contiguous()

    def separable():
        rows = functional.conv2d(image[None], across, padding=(0, 7), groups=3)
        return functional.conv2d(rows, down, padding=(7, 0), groups=3)[0]

    def by_shifts():
        result = image
        for axis, padding in (1, (0, 0, 7, 7)), (2, (7, 7)):
            padded, result = functional.pad(result, padding), torch.zeros_like(image)
            for shift, weight in enumerate(line.tolist()):
                result.add_(padded.narrow(axis, shift, image.shape[axis]), alpha=weight)
        return result

    def by_fft():
        product = torch.fft.rfft2(image, size).mul_(spectrum)
        return torch.fft.irfft2(product, size, norm="forward")[:, 7:247, 7:327]

    peers = {
        "torch (conv2d)": lambda: functional.conv2d(image[None], whole, padding=7, groups=3)[0],
        "torch (separable)": separable,
        "torch (shifted sums)": by_shifts,
        "torch (band matrices)": lambda: left @ image @ right,
        "torch (FFT)": by_fft,
    }
    run = partial(visionops.correlate, image, kernel, method=method)
    return Case(run, peers, floor([image], [image]), tolerance=1e-4)


ROWS = [
    Row(
        "Python examples, from torch tensors",
        target=1,
        cases={
            "sums of 2,000 boxes on 64x120x160": sums,
            "115 classes of int64 with a mask": confusion,
            "resize and warp with boxes and a mask": sample,
            "LBP rotation of 128x3x33x33": rotation,
            **{
                f"15x15 convolution, {method}": partial(convolution, method)
                for method in ("direct", "separable", "fft")
            },
        },
    )
]
