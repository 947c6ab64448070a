# SPDX-License-Identifier: LGPL-2.1-or-later
"""The benchmark: visionops beside its peers. `tests/bench/run` starts it."""

import ctypes
import os
from pathlib import Path

# Libraries read these as they load, so they are set before any is imported.
for library in ("OMP", "MKL", "OPENBLAS", "RAYON"):
    os.environ[f"{library}_NUM_THREADS"] = "1"
os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("VISIONOPS_BUILD", "build")
os.environ["GST_PLUGIN_PATH_1_0"] = str(BUILD / "gst")
os.environ["GST_REGISTRY_1_0"] = str(BUILD / "bench-registry.bin")

# The switch that holds our kernels to AVX2 holds the peers too. Those in C ask HELD_TO_AVX2.
HELD_TO_AVX2 = os.environ.get("VISIONOPS_CPU", "").lower() == "avx2"
if HELD_TO_AVX2:
    os.environ.update(
        OPENCV_CPU_DISABLE="AVX512-SKX,AVX512-CLX",
        OPENCV_IPP="avx2",
        ATEN_CPU_CAPABILITY="avx2",
        ONEDNN_MAX_CPU_ISA="AVX2",
        MKL_ENABLE_INSTRUCTIONS="AVX2",
        NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR",
    )

# Peers that allocate their output should not pay for fresh pages on every call.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 1 << 30)
ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 32 << 20)
