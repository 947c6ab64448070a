# SPDX-License-Identifier: LGPL-2.1-or-later
"""The results as text for the terminal, where each is also judged against its target."""


def micros(seconds):
    value = seconds * 1e6
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}"


def verdict(met):
    return "met" if met else "short"


def timing_line(timing):
    peers = sorted(timing.peers.items(), key=lambda peer: peer[1])
    return (
        f"  {timing.case:<44} {micros(timing.ours):>7} µs {timing.ratio:6.2f}x"
        f"  floor {micros(timing.floor):>5}  "
        + ", ".join(f"{name} {micros(seconds)}" for name, seconds in peers)
    )


def row_line(result, whole):
    outcome = verdict(result.met) if whole else "only some cases were run"
    return f"  geometric mean {result.ratio:.2f}x, target {result.target:g}x: {outcome}"


def comparison_cells(comparison):
    amounts = [
        f"{amount / 2**20:.1f} MiB" if comparison.in_bytes else f"{micros(amount)} µs"
        for amount in (comparison.measured, comparison.against)
    ]
    return [comparison.name, *amounts, f"{comparison.ratio:.2f}"]


def comparison_line(comparison):
    limit = f"≥ {comparison.at_least:g}" if comparison.at_least else f"≤ {comparison.at_most:.3g}"
    cells = *comparison_cells(comparison), limit, verdict(comparison.met)
    return "  {:<52} {:>12} / {:>12} = {:>6}  {:<7} {}".format(*cells)
