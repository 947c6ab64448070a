# SPDX-License-Identifier: LGPL-2.1-or-later
"""The confusion matrix."""

import ctypes
from ctypes import POINTER, c_bool, c_int, c_size_t, c_uint64

import numpy as np

from binding.core import Image, Plan, library


class Params(ctypes.Structure):
    _fields_ = (("classes", c_int), ("has_ignore_index", c_bool), ("ignore_index", c_int))


class Margins(ctypes.Structure):
    _fields_ = (
        *((name, POINTER(c_uint64)) for name in ("hits", "truth", "pred")),
        ("ignored", c_uint64),
    )


class Counts(ctypes.Structure):
    _fields_ = (
        ("classes", c_int),
        ("matrix", POINTER(c_uint64)),
        ("stride", c_size_t),
        ("missed", POINTER(c_uint64)),
        ("total", Margins),
        ("frame", Margins),
    )


class ConfusionMatrix(Plan):
    def __init__(self, classes=0, ignore_index=None, context=None):
        params = Params(classes, ignore_index is not None, ignore_index or 0)
        super().__init__("confmat", params, context)

    def prepare(self, truth, pred):
        """The callable adds the frame, and returns this plan."""
        return self.bind(Image.of(truth), Image.of(pred), verb="add", result=self)

    def add(self, truth, pred):
        return self.prepare(truth, pred)()

    def counts(self):
        function = library().vops_confmat_counts
        function.restype = Counts
        return function(self.handle)

    def matrix(self):
        counts = self.counts()
        rows = np.ctypeslib.as_array(counts.matrix, (counts.classes, counts.stride))
        return rows[:, : counts.classes].astype(np.int64)

    def missed(self):
        counts = self.counts()
        return np.ctypeslib.as_array(counts.missed, (counts.classes,)).astype(np.int64)
