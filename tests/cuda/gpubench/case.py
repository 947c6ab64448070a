# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a case is, and the content that cases work on.

The content is generated, since a GPU machine may have nothing else.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as functional

from gpubench.device import Device


@dataclass
class Peer:
    run: Callable[[], torch.Tensor]  # only this is timed
    tolerance: float = 0
    convert: Callable[[torch.Tensor], torch.Tensor] = torch.Tensor.detach  # to the form of ours
    # A peer with its own weights or edges is held to the tolerance on average, not everywhere.
    is_alike: bool = True


@dataclass
class Case:
    run: Callable  # our call
    peers: dict[str, Peer]
    convert: Callable | None = None  # makes a NumPy array of a result that is not on the GPU


def sized(device, *sides):
    return [max(side // 8, 16) if device.is_emulated else side for side in sides]


def smooth_noise(width, height, channels, cell):
    generator = torch.Generator().manual_seed(cell)
    noise = torch.randn(1, channels, height // cell + 2, width // cell + 2, generator=generator)
    return functional.interpolate(noise, (height, width), mode="bicubic")[0]


@functools.cache
def photo(width, height, channels):
    """Float32 CHW from 0 to 255, with detail at every scale and most at the coarse ones."""
    layers = (smooth_noise(width, height, channels, cell) * cell**0.5 for cell in (1, 4, 16, 64))
    return (128 + 5 * sum(layers)).clamp(0, 255)


def frame(device: Device, channels: int, size: tuple[int, int] = (1920, 1080)) -> np.ndarray:
    """A new uint8 array in the layout HWC."""
    return pixels_of(*sized(device, *size), channels).copy()


@functools.cache
def pixels_of(width: int, height: int, channels: int) -> np.ndarray:
    return photo(width, height, channels).byte().permute(1, 2, 0).contiguous().numpy()


def on_device(device: Device, array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array).to(device.for_torch)
