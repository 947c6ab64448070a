# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Python package on arrays that live on a GPU, against the same calls on the CPU.

It runs on the emulation, and from on-gpu. There it also tries torch's tensors, on a side stream.
"""

import ctypes
import sys

import numpy as np

import device_arrays
import visionops

random = np.random.default_rng(0)
PICTURE = random.random((2, 3, 21, 30), np.float32)
LABELS = random.integers(0, 5, (2, 21, 30), np.int64)
POSITIONS = 30 * random.random((9, 11, 2), np.float32)
TURN = visionops.affine_matrix((21, 30), angle=20)
PLACEMENT = visionops.model_input(np.zeros((40, 90), np.uint8), (42, 60), fit="cover")[1]

# Each takes a function that moves an array to where it is to be worked on.
QUEUED = {
    "resize": lambda move: (visionops.resize, move(PICTURE), (9, 13)),
    "warp_affine": lambda move: (visionops.warp_affine, move(PICTURE), TURN),
    "remap": lambda move: (visionops.remap, move(PICTURE), move(POSITIONS)),
    "lbp_rotate": lambda move: (visionops.lbp_rotate, move(PICTURE)),
    "correlate": lambda move: (visionops.correlate, move(PICTURE), np.eye(3) / 3),
    "model_input": lambda move: (lambda x: visionops.model_input(x, (16, 16))[0], move(PICTURE)),
    "argmax": lambda move: (visionops.argmax, move(PICTURE), (42, 60)),
    "labels_to_source": lambda move: (visionops.labels_to_source, move(PICTURE), PLACEMENT),
}
COUNTED = {
    "roi_sum": lambda move: (visionops.roi_sum, move(PICTURE), move(np.float32([[1, 2, 9, 20]]))),
    "confusion_matrix": lambda move: (visionops.confusion_matrix, *map(move, LABELS)),
}


def copies_and_waits():
    """The emulation counts these, and a real driver does not."""
    counts = (ctypes.c_uint64 * 32)()
    getattr(device_arrays.driver, "emulation_get_counts", len)(counts)
    return counts[0], counts[1], counts[7], counts[9]


def check(library, move, fetch):
    for name, case in (QUEUED | COUNTED).items():
        function, *arguments = case(np.asarray)
        want = function(*arguments)
        function, *arguments = case(move)
        first = function(*arguments)
        before = copies_and_waits()
        got = function(*arguments)
        assert name in COUNTED or copies_and_waits() == before, f"{name} copies or waits"
        assert visionops.last_engine().endswith("cuda"), visionops.last_engine()
        for result in first, got:
            assert type(result) is type(arguments[0]) and result.__dlpack_device__()[0] == 2
            np.testing.assert_allclose(fetch(result), want, rtol=1e-6, atol=2e-4, err_msg=name)
        print(f"ok {name} with {library}")


def check_torch():
    import torch

    def move(values):
        """Slow work before the tensor is ready shows up a call that ran on another stream."""
        tensor = torch.from_numpy(values).cuda()
        torch.cuda._sleep(10_000_000)
        return tensor.clone()

    with torch.cuda.stream(torch.cuda.Stream()):
        check("torch", move, lambda tensor: tensor.cpu().numpy())


check("DLPack", device_arrays.asarray, device_arrays.Array.get)
if "--torch" in sys.argv:
    check_torch()
