# SPDX-License-Identifier: LGPL-2.1-or-later
"""The cases that make pictures, each with its peers.

On a GPU torch filters only floats. It is given float planes with their border and its grid ready
made, and its result is rounded afterwards, so that its time holds nothing but the operation.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
import torch.nn.functional as functional

import visionops
from gpubench import npp
from gpubench.case import Case, Peer, frame, on_device, photo, sized
from gpubench.device import Device, reusing_output
from references.geometry import about_centre


def float_planes(device: Device, array: np.ndarray) -> torch.Tensor:
    return on_device(device, array).permute(2, 0, 1)[None].float().contiguous()


def to_bytes(planes: torch.Tensor) -> torch.Tensor:
    return planes[0].permute(1, 2, 0).round().clamp(0, 255)


def resize_floats(device: Device, method: str) -> Case:
    width, height, out_width, out_height = sized(device, 438, 906, 196, 320)
    planes = photo(width, height, 3)[None].numpy()
    ours = device.bind(visionops.resize, planes, (out_height, out_width), mode=method)
    work = partial(
        functional.interpolate, size=(out_height, out_width), mode=method, antialias=True
    )
    return Case(ours, {"torch": Peer(partial(work, on_device(device, planes)), 0.1)})


def resize_frame(device: Device, size: tuple[int, int], factor: float, method: str) -> Case:
    array = frame(device, 3, size)
    height, width = (int(side * factor) for side in array.shape[:2])
    ours = device.bind(visionops.resize, array, (height, width), mode=method, layout="hwc")
    planes = float_planes(device, array)
    if method == "area":
        work = partial(functional.avg_pool2d, planes, round(1 / factor))
    else:
        work = partial(functional.interpolate, planes, (height, width), mode=method, antialias=True)
    peers = {"torch": Peer(work, 1, to_bytes)}
    # NPP's bicubic filter does not widen when it shrinks, which is less work.
    if method == "area" or factor > 1:
        peers |= npp.resize(device, array, width, height, method)
    return Case(ours, peers)


def turn(array: np.ndarray, tilt: float = 0) -> np.ndarray:
    height, width = array.shape[:2]
    lean = np.array([[1, 0, 0], [0, 1, 0], [tilt / width, 0, 1]])
    return lean @ about_centre((width, height), 30, 0.9)


def torch_warp(device: Device, array: np.ndarray, matrix: np.ndarray, method: str) -> Callable:
    height, width = array.shape[:2]
    to_unit = np.array([[2 / width, 0, -1], [0, 2 / height, -1], [0, 0, 1]])
    y, x = torch.meshgrid(
        *(on_device(device, np.arange(side) + 0.5) for side in (height, width)), indexing="ij"
    )
    back = on_device(device, to_unit @ np.linalg.inv(matrix))
    points = torch.stack([x, y, torch.ones_like(x)], -1) @ back.T
    grid = (points[None, ..., :2] / points[None, ..., 2:]).float()
    return partial(functional.grid_sample, grid=grid, mode=method, align_corners=False)


def warp_frame(device: Device, method: str, tilt: float = 0) -> Case:
    array = frame(device, 3)
    matrix = turn(array, tilt)
    ours = device.bind(visionops.warp_perspective, array, matrix, mode=method, layout="hwc")
    work = partial(torch_warp(device, array, matrix, method), float_planes(device, array))
    return Case(ours, {"torch": Peer(work, 1, to_bytes)} | npp.warp(device, array, matrix, method))


def fast_length(least):
    """The next length that has no prime factor above 7, which cuFFT does fastest."""
    return next(n for n in range(least, 2 * least + 1) if 210**12 % n == 0)


def random_kernel(side: int) -> np.ndarray:
    kernel = np.random.default_rng(0).random((side, side))
    return kernel / kernel.sum()


def correlate(
    device: Device,
    array: np.ndarray,
    kernel: np.ndarray,
    border: str = "reflect101",
    method: str = "auto",
) -> Callable:
    return device.bind(
        visionops.correlate, array, kernel, border=border, method=method, layout="hwc"
    )


def torch_filter(device: Device, kernel: np.ndarray, channels: int) -> Callable:
    filters = on_device(device, kernel).float().expand(channels, 1, *kernel.shape).contiguous()
    return partial(functional.conv2d, weight=filters, groups=channels)


def convolve_directly(device: Device, side: int) -> Case:
    """The border is replicated, because NPP has no other."""
    array, kernel = frame(device, 3), random_kernel(side)
    ours = correlate(device, array, kernel, "replicate")
    padded = functional.pad(float_planes(device, array), [side // 2] * 4, mode="replicate")
    peer = Peer(partial(torch_filter(device, kernel, 3), padded), 1, to_bytes)
    return Case(ours, {"torch": peer} | npp.convolve(device, array, kernel))


def convolve_by_fft(device: Device, side: int) -> Case:
    array, kernel = frame(device, 1), random_kernel(side)
    height, width = array.shape[:2]
    padded = functional.pad(float_planes(device, array), [side // 2] * 4, mode="reflect")
    size = [fast_length(length) for length in padded.shape[2:]]
    padded = functional.pad(padded, (0, size[1] - padded.shape[3], 0, size[0] - padded.shape[2]))
    # The spectrum holds the scale, so that neither transform is followed by a division.
    spectrum = torch.fft.rfft2(on_device(device, kernel).float(), size, norm="forward")
    spectrum = spectrum.conj().resolve_conj()

    def work() -> torch.Tensor:
        return torch.fft.irfft2(torch.fft.rfft2(padded).mul_(spectrum), size, norm="forward")

    peer = Peer(work, 1, lambda planes: to_bytes(planes[..., :height, :width]))
    return Case(correlate(device, array, kernel), {"cuFFT": peer})


def nv12_to_tensor(device: Device) -> Case:
    """A letterboxed tensor. Here, converting the samples is part of the job."""
    width, height, side = (2 * half for half in sized(device, 960, 540, 320))
    luma = photo(width, height, 1)[0].byte().numpy()
    chroma = photo(width // 2, height // 2, 2).byte().permute(1, 2, 0).contiguous().numpy()
    _, top, _, rows = visionops.model_input(luma, (side, side), fit="letterbox")[1].input_rect
    nv12 = visionops.Yuv(
        [device.upload(luma), device.upload(chroma)], "NV12", "bt601", False, "jpeg"
    )
    output = device.upload(np.zeros((3, side, side), np.float32))

    def ours() -> object:
        return visionops.model_input(nv12, (side, side), fit="letterbox", out=output)[0]

    planes = on_device(device, luma)[None, None], on_device(device, chroma).permute(2, 0, 1)[None]
    bt601 = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]]) / (219, 224, 224)
    weights = on_device(device, bt601).float()[..., None, None]
    offsets = on_device(device, -bt601 @ (16, 128, 128)).float()
    shrink = partial(functional.interpolate, size=(rows, side), mode="bilinear", antialias=True)

    def work() -> torch.Tensor:
        yuv = torch.cat([shrink(plane.float()) for plane in planes], 1)
        rgb = functional.conv2d(yuv, weights, offsets).clamp_(0, 1)
        return functional.pad(rgb, (0, 0, top, side - rows - top))[0]

    return Case(ours, {"torch": Peer(work, 1e-3)})


def crop_regions(device: Device, count: int) -> Case:
    """The boxes change places on every call, so that no weights can be kept."""
    array = frame(device, 3)
    size, (width, height) = np.array(array.shape[1::-1]), sized(device, 128, 256)
    random = np.random.default_rng(0)
    sides = random.integers(size // 20, size // 3, (count, 2))
    corners = random.integers(0, size - sides)
    boxes, src = np.hstack([corners, sides]), device.upload(array)
    output = device.upload(np.zeros((count, 3, height, width), np.float32))
    planes = float_planes(device, array) / 255
    shrink = partial(functional.interpolate, size=(height, width), mode="bilinear", antialias=True)

    def ours() -> object:
        boxes[:] = np.roll(boxes, 1, 0)
        options = {"box_format": "xywh", "layout": "hwc", "out": output}
        return visionops.model_crops(src, boxes, (height, width), **options)[0]

    def work() -> torch.Tensor:
        return torch.cat(
            [shrink(planes[..., y : y + h, x : x + w]) for x, y, w, h in boxes.tolist()]
        )

    return Case(ours, {"torch": Peer(work, 1e-3)})


def whole_chain(device: Device) -> Case:
    """Each step reads what the one before it has left on the device."""
    array, kernel = frame(device, 3), random_kernel(7)
    matrix, (width, height) = turn(array), sized(device, 640, 360)
    turned = device.bind(visionops.warp_affine, array, matrix, layout="hwc")
    shrunk = reusing_output(visionops.resize, turned(), (height, width), layout="hwc")
    blurred = reusing_output(visionops.correlate, shrunk(), kernel, layout="hwc")
    planes, sample = float_planes(device, array), torch_warp(device, array, matrix, "bilinear")
    blur = torch_filter(device, kernel, 3)

    def work() -> torch.Tensor:
        small = functional.interpolate(
            sample(planes), (height, width), mode="bilinear", antialias=True
        )
        return blur(small, padding=3)

    def ours() -> object:
        turned()
        shrunk()
        return blurred()

    return Case(ours, {"torch": Peer(work, 2, to_bytes)})
