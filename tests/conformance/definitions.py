# SPDX-License-Identifier: LGPL-2.1-or-later
"""What each operation must give, from the libraries that define it. Planes are 2-D arrays."""

import numpy as np
import torch
from PIL import Image
from pipeline import Gst, GstVideo, data, video_info
from scipy import signal
from torch.nn import functional

GREY_AND_RGB = [
    "GRAY8",
    "GRAY16_LE",
    "RGB",
    "BGR",
    "RGBA",
    "BGRA",
    "ARGB",
    "ABGR",
    "RGBx",
    "BGRx",
    "xRGB",
    "xBGR",
    "RGBP",
    "BGRP",
    "GBR",
]
YUV = ["I420", "YV12", "Y42B", "Y444", "NV12", "NV21", "YUY2", "UYVY", "P010_10LE", "I420_10LE"]
FORMATS = GREY_AND_RGB + YUV
TYPES = ["uint8", "uint16", "float32"]
PAD_MODES = {
    "zero": "constant",
    "replicate": "edge",
    "reflect": "symmetric",
    "reflect101": "reflect",
    "wrap": "wrap",
}

torch.set_num_threads(1)


class Grid:
    """Where a component's samples lie: sample i is centred at step * (i + 0.5) + siting."""

    def __init__(self, caps, component):
        info = video_info(caps)
        # GStreamer 1.22.0 overrides the caps' siting with the default for the size.
        stated = Gst.Structure.new_from_string(caps).get_string("chroma-site")
        form = info.finfo
        site = GstVideo.video_chroma_site_from_string(stated) if stated else info.chroma_site
        self.step = np.array([1 << form.w_sub[component], 1 << form.h_sub[component]])
        cosited = [
            site & GstVideo.VideoChromaSite.H_COSITED,
            site & GstVideo.VideoChromaSite.V_COSITED,
        ]
        self.siting = np.where(np.array(cosited, bool) & (self.step > 1), -0.5, 0)
        self.shape = (-(-info.height // self.step[1]), -(-info.width // self.step[0]))
        self.top = (1 << form.depth[component]) - 1
        self.is_chroma = bool(form.flags & GstVideo.VideoFormatFlags.YUV) and component > 0
        self.is_alpha = component == 3
        self.neutral = (self.top + 1) // 2 if self.is_chroma else 0

    @property
    def to_picture(self):
        return np.array(
            [[self.step[0], 0, self.siting[0]], [0, self.step[1], self.siting[1]], [0, 0, 1]]
        )


def grids(caps):
    return [Grid(caps, c) for c in range(video_info(caps).finfo.n_components)]


def noise_frame(caps, seed=0):
    generator = np.random.default_rng(seed)
    return [generator.integers(0, grid.top + 1, grid.shape) for grid in grids(caps)]


def noise_tensor(shape, dtype, seed=0):
    generator = np.random.default_rng(seed)
    if dtype == "float32":
        return generator.uniform(-100, 100, shape).astype(dtype)
    return generator.integers(0, np.iinfo(dtype).max + 1, shape).astype(dtype)


def to_layout(nchw, layout):
    return nchw if layout == "chw" else nchw.transpose(0, 2, 3, 1)


def photo(name, mode="RGB"):
    """A real picture as a frame: its components, one after the other."""
    return np.moveaxis(np.atleast_3d(Image.open(data(f"photos/{name}.png")).convert(mode)), -1, 0)


def assert_close(got, want, top=None, gain=1):
    """The documented tolerance: 1 level at 8 bits, 2 at more, and 1e-4 of the largest float."""
    assert got.shape == want.shape
    if got.dtype == np.float32:
        allowed = 1e-4 * np.abs(want).max()
    else:
        top = top or np.iinfo(got.dtype).max
        allowed, want = (1 if top == 255 else 2), np.clip(np.floor(want + 0.5), 0, top)
    assert np.abs(got - want).max() <= allowed * max(gain, 1)


def as_batch(planes):
    planes = np.array(planes, np.float64)
    return torch.from_numpy(planes.reshape(-1, 1, *planes.shape[-2:])), planes.shape[:-2]


def resize(planes, width, height, method="bilinear", antialias=True):
    batch, outer = as_batch(planes)
    filtered = method in ("bilinear", "bicubic")
    options = {"align_corners": False, "antialias": antialias} if filtered else {}
    resized = functional.interpolate(batch, (height, width), mode=method, **options)
    return resized.numpy().reshape(*outer, height, width)


def tent_weights(grid, axis, samples_in, pixels_in, pixels_out):
    """The antialiased bilinear filter along one axis of a grid, a row for each output."""
    step, siting, scale = grid.step[axis], grid.siting[axis], pixels_in / pixels_out
    in_picture = (step * (np.arange(-(-pixels_out // step)) + 0.5) + siting) * scale
    distance = (in_picture[:, None] - siting) / step - (np.arange(samples_in) + 0.5)
    weights = np.maximum(0, 1 - np.abs(distance) / max(scale, 1))
    return weights / weights.sum(axis=1, keepdims=True)


def resize_on_grid(plane, grid, size_in, size_out):
    across = tent_weights(grid, 0, plane.shape[1], size_in[0], size_out[0])
    down = tent_weights(grid, 1, plane.shape[0], size_in[1], size_out[1])
    return down @ plane @ across.T


def affine_matrix(width, height, angle=0, scale=1, translate=(0, 0), shear=(0, 0), center=None):
    center = np.array(center or (width / 2, height / 2))
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    slope_x, slope_y = np.tan(np.radians(shear))
    linear = (
        scale
        * np.array([[cos, -sin], [sin, cos]])
        @ [[1, 0], [-slope_y, 1]]
        @ [[1, -slope_x], [0, 1]]
    )
    return np.vstack([np.column_stack([linear, center + translate - linear @ center]), [0, 0, 1]])


def warp(planes, matrix, shape, method="bilinear", fill=0):
    """With a constant border. shape is the output's (rows, columns)."""
    batch, outer = as_batch(planes)
    y, x = np.indices(shape) + 0.5
    points = np.stack([x, y, np.ones(shape)], axis=-1) @ np.linalg.inv(matrix).T
    places = 2 * points[..., :2] / points[..., 2:] / (batch.shape[3], batch.shape[2]) - 1
    places = torch.from_numpy(places).expand(len(batch), *places.shape)
    sampled = functional.grid_sample(batch - fill, places, mode=method, align_corners=False)
    return sampled.numpy().reshape(*outer, *shape) + fill


def warp_on_grid(plane, grid, matrix, fill):
    on_grid = np.linalg.inv(grid.to_picture) @ matrix @ grid.to_picture
    return warp(plane, on_grid, grid.shape, fill=fill)


def disk(radius):
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    inside = x * x + y * y <= radius * radius
    return inside / inside.sum()


def correlate_on_grid(plane, grid, kernel, border="reflect101"):
    """In same mode: repeated to the picture's size, filtered there and averaged back."""
    reach = max(kernel.shape)
    padded = np.pad(plane - float(grid.neutral), reach, PAD_MODES[border])
    (step_x, step_y), (rows, columns) = grid.step, plane.shape
    full = signal.correlate(padded.repeat(step_y, 0).repeat(step_x, 1), kernel, "valid")
    top, left = reach * step_y - kernel.shape[0] // 2, reach * step_x - kernel.shape[1] // 2
    inner = full[top : top + rows * step_y, left : left + columns * step_x]
    return inner.reshape(rows, step_y, columns, step_x).mean(axis=(1, 3)) + grid.neutral


def samples_in_box(plane, grid, x, y, w, h):
    """Those that a box of whole pixels inside the frame touches."""
    step_x, step_y = grid.step
    return plane[y // step_y : -(-(y + h) // step_y), x // step_x : -(-(x + w) // step_x)]
