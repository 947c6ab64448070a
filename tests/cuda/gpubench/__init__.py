# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times visionops on a GPU beside torch, cuFFT and NPP. tests/cuda/on-gpu runs it."""
