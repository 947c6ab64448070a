# SPDX-License-Identifier: LGPL-2.1-or-later
"""python -m gpubench [WORD]: checks and times the rows whose names hold the word.

Prints a Markdown table. On the emulation the sizes are small, and no time is shown.
"""

import sys
import traceback

import numpy as np
import torch

from gpubench.cases import ROWS
from gpubench.device import Device


def measure(device, row):
    case = row.make(device, *row.options)
    fetch = device.move_images(case.ours)
    result = case.ours()
    fetch()
    assert device.context.implementation == "cuda"
    ours, theirs = case.convert(result), case.peer().cpu().numpy()
    assert ours.shape == theirs.shape, f"our shape is {ours.shape}, and the peer's {theirs.shape}"
    worst = np.abs(ours.astype(np.float64) - theirs).max()
    assert worst <= case.tolerance, f"the outputs differ by {worst:g}"

    series, peer, alone = device.time(case.ours, case.peer)
    if device.is_emulated:
        return ["outputs agree", "", row.peer, "", ""]
    ratio = peer / series
    is_met = ratio >= row.ratio if row.ratio else series <= row.microseconds
    aim = f"{row.ratio}x" if row.ratio else f"{row.microseconds} µs"
    times = [f"{series:.1f}", f"{alone:.1f}", f"{row.peer} {peer:.1f}", f"{ratio:.1f}x"]
    return [*times, f"{aim}, {'met' if is_met else 'missed'}"]


def main(word=""):
    # The peer gets its fastest algorithm, but no coarser arithmetic.
    torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = True, False
    device, failed = Device(), False
    print(f"{device.name}; torch {torch.__version__}\n")
    print("| Case | µs in a series | µs alone, cold cache | Peer, µs | Ratio | Aim on an H100 |")
    print("|---|---|---|---|---|---|")
    for row in (row for row in ROWS if word in row.name):
        try:
            cells = measure(device, row)
        except Exception:  # time on a GPU is scarce, so the other rows still run
            traceback.print_exc()
            cells, failed = ["FAILED", "", "", "", ""], True
        print(f"| {' | '.join([row.name, *cells])} |", flush=True)
    return failed


sys.exit(main(*sys.argv[1:]))
