# SPDX-License-Identifier: LGPL-2.1-or-later
"""The GPU: arrays on it, and timing by CUDA events.

On a real GPU, visionops and the peers all work on torch's tensors and on its stream. torch does not
run on the emulation, so there the peers run on the CPU, and visionops gets stand-in arrays.
"""

import statistics
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

import device_arrays

ROUNDS = 7
# A series makes each of its calls on buffers of its own, so that none finds its data in the cache.
CALLS = 16
# Far more than any GPU's cache holds.
BALLAST_BYTES = 256 << 20


class Device:
    def __init__(self) -> None:
        self.name = device_arrays.device_name()
        self.is_emulated = "emulation" in self.name
        self.calls = 1 if self.is_emulated else CALLS
        self.for_torch = torch.device("cpu" if self.is_emulated else "cuda")
        size = 0 if self.is_emulated else BALLAST_BYTES
        self.ballast = torch.empty(2, size, dtype=torch.uint8, device=self.for_torch)

    def upload(self, array: np.ndarray) -> Any:
        if self.is_emulated:
            return device_arrays.asarray(array)
        return torch.from_numpy(array).contiguous().cuda()

    def download(self, array: Any) -> np.ndarray:
        return array.get() if self.is_emulated else array.cpu().numpy()

    def bind(
        self, function: Callable, src: np.ndarray, *arguments: Any, **options: Any
    ) -> Callable:
        """A call on a copy of `src` on the GPU, which always writes into the same output."""
        return reusing_output(function, self.upload(src), *arguments, **options)

    def sample(self, series: Sequence[Callable]) -> float:
        """The copies empty the cache, and keep the GPU busy while Python queues the calls."""
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        for _ in range(2 * len(series)):
            self.ballast[0].copy_(self.ballast[1])
        start.record()
        # Keeping the results stops torch from writing each of them to the same, cached memory.
        results = [run() for run in series]
        end.record()
        end.synchronize()
        return 1000 * start.elapsed_time(end) / len(results)

    def time(self, contenders: dict[str, Sequence[Callable]]) -> dict[str, float]:
        """The median microseconds for a call of each contender's series, in interleaved rounds.

        On the emulation each call is made once, and has no time.
        """
        if self.is_emulated:
            for (run,) in contenders.values():
                run()
            return dict.fromkeys(contenders, np.nan)
        samples = {name: [] for name in contenders}
        for _ in range(1 + ROUNDS):
            for name, series in contenders.items():
                samples[name].append(self.sample(series))
        # The first round may allocate what the others reuse.
        return {name: statistics.median(times[1:]) for name, times in samples.items()}


def reusing_output(function: Callable, *arguments: Any, **options: Any) -> Callable:
    call = partial(function, *arguments, **options)
    return partial(call, out=call())
