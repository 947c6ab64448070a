# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints the interval of the difference in mIoU of two reports, as a user would with SciPy."""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.stats import bootstrap


def interval(paths):
    sides = []
    for path in paths:
        report = json.loads(Path(path).read_text())
        counts = np.zeros((report["frames"], len(report["classes"]), 2))
        for frame, sample in enumerate(report["samples"]):
            for id, hits, truth, pred in sample["counts"]:
                counts[frame, id] = hits, truth + pred - hits
        sides.append(counts)

    def difference(frames, axis):
        a, b = (counts[frames].sum(-3) for counts in sides)
        return np.nanmean(b[..., 0] / b[..., 1], -1) - np.nanmean(a[..., 0] / a[..., 1], -1)

    frames = [np.arange(len(sides[0]))]
    result = bootstrap(frames, difference, n_resamples=1000, method="percentile", random_state=0)
    return np.array(result.confidence_interval)


if __name__ == "__main__":
    print(interval(sys.argv[1:]).tolist())
