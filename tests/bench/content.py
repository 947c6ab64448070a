# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the cases work on: real data where it is present, else a stand-in that the report names."""

import functools
import os
from pathlib import Path

import numpy as np
from PIL import Image

from bench import ROOT
from bench.arrays import aligned

DATA = Path(os.environ.get("VISIONOPS_DATA", ROOT.parent / "shared" / "data"))

# The files that were asked for and are absent.
missing = set()


def real(relative):
    """The path of a file or folder of the sample data. None means: generate a stand-in."""
    if (DATA / relative).exists():
        return DATA / relative
    missing.add(relative)
    return None


def note():
    if not missing:
        return "real photographs and label maps"
    return "GENERATED STAND-INS for the absent " + ", ".join(sorted(missing))


def generated_photo():
    """Noise at every scale, stronger at the coarse ones, as in a photograph."""
    rng = np.random.default_rng(0)
    total = np.zeros((1080, 1920, 3))
    for cell in (1, 4, 16, 64, 256):
        noise = rng.integers(0, 256, (1080 // cell + 1, 1920 // cell + 1, 3), np.uint8)
        layer = Image.fromarray(noise).resize((1920, 1080), Image.Resampling.BICUBIC)
        total += (np.asarray(layer) - 127.5) * cell**0.5 / 25
    return Image.fromarray((total + 127.5).clip(0, 255).astype(np.uint8))


@functools.cache
def street():
    path = real("mot17_04/images/0000.jpg")
    return Image.open(path).convert("RGB") if path else generated_photo()


@functools.lru_cache(maxsize=8)
def scaled(width, height, mode):
    return np.asarray(street().resize((width, height), Image.Resampling.BICUBIC).convert(mode))


def photo(width, height, channels=1, dtype=np.uint8, layout="hwc"):
    """A street scene: HW with one channel, else HWC or CHW. Four channels are opaque RGBA.

    uint16 spans the whole type, and float32 0 to 255.
    """
    pixels = scaled(width, height, {1: "L", 4: "RGBA"}.get(channels, "RGB"))
    if channels > 1:
        pixels = pixels[..., np.arange(channels) % pixels.shape[-1]]
        pixels = pixels if layout == "hwc" else pixels.transpose(2, 0, 1)
    return aligned(pixels.astype(dtype) * (257 if dtype == np.uint16 else 1))


def patches(count, channels, height, width, dtype=np.float32):
    """NCHW, with each plane cut from its own place in the photo."""
    grey, rng = photo(1920, 1080, dtype=dtype), np.random.default_rng(0)
    corners = rng.integers(0, (1081 - height, 1921 - width), (count * channels, 2))
    planes = np.stack([grey[y : y + height, x : x + width] for y, x in corners])
    return aligned(planes.reshape(count, channels, height, width))
