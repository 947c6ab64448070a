# SPDX-License-Identifier: LGPL-2.1-or-later
"""The GPU: images on it, and timing by CUDA events.

visionops and torch both work in the device's primary context and on its default stream.
"""

import ctypes
import statistics
from ctypes import byref, c_float, c_void_p

import torch

from binding.core import Context, Image, Shape, call, library

ROUNDS, CALLS = 9, 20


class Device:
    def __init__(self):
        self.context = Context("cuda")
        self.name = library().vops_context_device_name(self.context.handle).decode()
        self.is_emulated = "emulation" in self.name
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

    def move_images(self, run):
        """Points a bound call at copies of its images. Gives a function that fetches them."""
        pairs = []
        for image in (argument for argument in run.arguments if isinstance(argument, Image)):
            host, copy = Image.from_buffer_copy(image), self.alloc(image.shape)
            call("vops_image_upload", self.context, host, copy)
            ctypes.memmove(byref(image), byref(copy), ctypes.sizeof(Image))
            pairs.append((image, host))

        def fetch():
            for image, host in pairs:
                call("vops_image_download", self.context, image, host)

        return fetch

    def sample(self, run, calls):
        """The copies empty the cache, and keep the GPU busy while Python queues the calls."""
        for _ in range(2 * calls):
            call("vops_copy", self.context, *self.ballast)
        self.ask("cuEventRecord", self.start, None)
        for _ in range(calls):
            run()
        self.ask("cuEventRecord", self.end, None)
        self.ask("cuEventSynchronize", self.end)
        milliseconds = c_float()
        self.ask("cuEventElapsedTime", byref(milliseconds), self.start, self.end)
        return 1000 * milliseconds.value / calls

    def time(self, ours, peer):
        """Median microseconds for a call: ours in a series, the peer's so, and ours alone."""
        rounds, calls = (1, 1) if self.is_emulated else (ROUNDS, CALLS)
        samples = [
            (self.sample(ours, calls), self.sample(peer, calls), self.sample(ours, 1))
            for _ in range(rounds)
        ]
        return [statistics.median(column) for column in zip(*samples, strict=True)]
