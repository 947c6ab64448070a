# SPDX-License-Identifier: LGPL-2.1-or-later
"""python -m gpubench [WORD]: checks and times the rows whose names hold the word.

Prints Markdown tables, a row at a time. On the emulation the sizes are small, and no time is shown.
"""

import sys
import traceback
from collections.abc import Callable

import numpy as np
import torch

from gpubench.case import Peer
from gpubench.cases import ROWS, Row
from gpubench.device import Device
from gpubench.sweeps import SWEEPS, Sweep


def find_fault(ours: np.ndarray, peer: Peer) -> str | None:
    try:
        theirs = peer.convert(peer.run()).cpu().numpy()
    except RuntimeError as error:
        return str(error).splitlines()[0]
    if ours.shape != theirs.shape:
        return f"our shape is {ours.shape}, and the peer's is {theirs.shape}"
    differences = np.abs(ours.astype(np.float64) - theirs)
    difference = differences.max() if peer.is_alike else differences.mean()
    return None if difference <= peer.tolerance else f"the outputs differ by {difference:g}"


def judge(row: Row, ours: float, ratio: float) -> str:
    if row.ratio:
        return f"{row.ratio}x, {'met' if ratio >= row.ratio else 'missed'}"
    if row.microseconds:
        return f"{row.microseconds} µs, {'met' if ours <= row.microseconds else 'missed'}"
    return ""


def measure_row(device: Device, row: Row) -> list[str]:
    """A peer that fails or disagrees is named, and the others are still timed."""
    cases = [row.make(device, *row.options) for _ in range(device.calls)]
    first = cases[0]
    result = first.run()
    output = first.convert(result) if first.convert else device.download(result)
    faults = {name: find_fault(output, peer) for name, peer in first.peers.items()}
    failures = [f"{name} FAILED: {fault}" for name, fault in faults.items() if fault]

    peers = {name: [case.peers[name].run for case in cases] for name in faults if not faults[name]}
    times = device.time({"ours": [case.run for case in cases], **peers})
    ours = times.pop("ours")
    if device.is_emulated:
        return ["", ", ".join([f"{name} agrees" for name in peers] + failures), "", ""]
    ratio = min(times.values(), default=np.nan) / ours
    peers_cell = ", ".join([f"{name} {time:.1f}" for name, time in times.items()] + failures)
    return [f"{ours:.1f}", peers_cell, f"{ratio:.1f}x", judge(row, ours, ratio)]


def measure_sweep(device: Device, sweep: Sweep) -> list[str]:
    series = {
        method: [sweep.prepare(device, sweep.size, method) for _ in range(device.calls)]
        for method in ("auto", *sweep.methods)
    }
    times = device.time(series)
    if device.is_emulated:
        return ["", f"{', '.join(series)} ran", ""]
    auto = times.pop("auto")
    others = ", ".join(f"{method} {time:.1f}" for method, time in times.items())
    return [f"{auto:.1f}", others, f"{auto / min(times.values()):.2f}"]


def print_table(device: Device, headings: list[str], rows: list, measure: Callable) -> bool:
    """Returns whether anything failed."""
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    failed = False
    for row in rows:
        try:
            cells = measure(device, row)
        except Exception:  # time on a GPU is scarce, so the other rows still run
            traceback.print_exc()
            cells = ["FAILED", *[""] * (len(headings) - 2)]
        failed |= any("FAILED" in cell for cell in cells)
        print(f"| {' | '.join([row.name, *cells])} |", flush=True)
    return failed


def main(word: str = "") -> bool:
    # The peer gets its fastest algorithm, but no coarser arithmetic.
    torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = True, False
    device = Device()
    print(f"{device.name}; torch {torch.__version__}")
    rows, sweeps = ([row for row in table if word in row.name] for table in (ROWS, SWEEPS))
    headings = ["Case", "Ours, µs", "Peers, µs", "Speed-up", "Aim on an H100"]
    failed = print_table(device, headings, rows, measure_row)
    headings = ["Case", "Auto, µs", "Each method, µs", "Auto over the fastest"]
    return print_table(device, headings, sweeps, measure_sweep) or failed


sys.exit(main(*sys.argv[1:]))
