# SPDX-License-Identifier: LGPL-2.1-or-later
"""The GPU: images on it, and timing by CUDA events.

visionops and torch both work in the device's primary context and on its default stream.
"""

import ctypes
import statistics
import weakref
from collections.abc import Callable, Sequence
from ctypes import byref, c_float, c_void_p

import torch

from binding.core import Context, Image, Shape, call, library

ROUNDS = 7
# A series makes each of its calls on buffers of its own, so that none finds its data in the cache.
CALLS = 16


class Device:
    def __init__(self):
        self.context = Context("cuda")
        self.name = library().vops_context_device_name(self.context.handle).decode()
        self.is_emulated = "emulation" in self.name
        self.calls = 1 if self.is_emulated else CALLS
        self.for_torch = torch.device("cpu" if self.is_emulated else "cuda")
        self.driver = ctypes.CDLL("libcuda.so.1")
        primary, self.start, self.end = c_void_p(), c_void_p(), c_void_p()
        self.ask("cuDevicePrimaryCtxRetain", byref(primary), 0)
        self.ask("cuCtxPushCurrent_v2", primary)
        for event in self.start, self.end:
            self.ask("cuEventCreate", byref(event), 0)
        # Far larger than any GPU's cache.
        side = 16 if self.is_emulated else 16384
        self.ballast = [self.alloc(Shape(width=side, height=side)) for _ in range(2)]

    def ask(self, function, *arguments):
        if result := getattr(self.driver, function)(*arguments):
            raise RuntimeError(f"{function} failed with CUresult {result}")

    def alloc(self, shape):
        image = Image()
        call("vops_image_alloc", self.context, shape, image)
        return image

    def move_images(self, steps: Sequence[Callable]) -> Callable[[], None]:
        """Points bound calls at copies of their images. Gives a function that fetches the copies.

        Steps that share an array share its copy, so one step can read what another wrote.
        """
        copies = {}
        for image in (image for step in steps for image in images_of(step)):
            if image.data not in copies:
                host, copy = Image.from_buffer_copy(image), self.alloc(image.shape)
                call("vops_image_upload", self.context, host, copy)
                release = weakref.finalize(steps[0], self.free, copy)
                release.atexit = False
                copies[image.data] = copy, host
            ctypes.memmove(byref(image), byref(copies[image.data][0]), ctypes.sizeof(Image))

        def fetch() -> None:
            for copy, host in copies.values():
                call("vops_image_download", self.context, copy, host)

        return fetch

    def free(self, image: Image) -> None:
        library().vops_image_free(self.context.handle, byref(image))

    def sample(self, series: Sequence[Callable]) -> float:
        """The copies empty the cache, and keep the GPU busy while Python queues the calls."""
        for _ in range(2 * len(series)):
            call("vops_copy", self.context, *self.ballast)
        self.ask("cuEventRecord", self.start, None)
        # Keeping the results stops torch from writing each of them to the same, cached memory.
        results = [run() for run in series]
        self.ask("cuEventRecord", self.end, None)
        self.ask("cuEventSynchronize", self.end)
        milliseconds = c_float()
        self.ask("cuEventElapsedTime", byref(milliseconds), self.start, self.end)
        return 1000 * milliseconds.value / len(results)

    def time(self, contenders: dict[str, Sequence[Callable]]) -> dict[str, float]:
        """The median microseconds for a call of each contender's series, in interleaved rounds."""
        samples = {name: [] for name in contenders}
        for _ in range(1 if self.is_emulated else 1 + ROUNDS):
            for name, series in contenders.items():
                samples[name].append(self.sample(series))
        # The first round may allocate what the others reuse.
        return {name: statistics.median(times[-ROUNDS:]) for name, times in samples.items()}


def images_of(step: Callable) -> list[Image]:
    images = []
    for argument in step.arguments:
        parts = argument if isinstance(argument, ctypes.Array) else [argument]
        images += [part for part in parts if isinstance(part, Image)]
    return images
