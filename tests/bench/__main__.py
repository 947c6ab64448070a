# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times visionops beside its peers. With no filter, it rewrites the figures in the manual."""

import argparse
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

from bench import content, pages, report
from bench.harness import SECONDS_PER_CASE
from bench.rows import hold_libraries_to_one_thread, matches, run_rows

# The comparison that is published with the rows. The others take too long for that.
WITH_THE_ROWS = "Scoring options"


def run_comparisons(words):
    """Each group is a generator, and its docstring is its title."""
    from bench import annotations, calls, elements, inputs, scaling

    groups = {}
    hold_libraries_to_one_thread()
    modules = scaling, calls, elements, annotations, inputs
    for group in (group for module in modules for group in module.GROUPS):
        if matches(words, group.__doc__):
            print(group.__doc__)
            groups[group.__doc__] = []
            for comparison in group():
                print(report.comparison_line(comparison), flush=True)
                groups[group.__doc__].append(comparison)
    return groups


def run_sweeps(words):
    from bench import sweep

    hold_libraries_to_one_thread()
    chosen = [name for name in sweep.SWEEPS if matches(words, name)]
    for name in chosen:
        sweep.sweep(name)
    return chosen


def run_held_to_avx2(seconds):
    """The libraries pick their instructions as they load, so this takes a new process."""
    print("Once more, with everyone held to AVX2", flush=True)
    with (
        mock.patch.dict(os.environ, VISIONOPS_CPU="avx2"),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(run_rows, [], seconds).result()


def publish_rows(seconds):
    runs = {pages.instructions(): run_rows([], seconds)}
    options = run_comparisons([WITH_THE_ROWS])
    if "AVX-512" in runs:
        runs["AVX2"] = run_held_to_avx2(seconds)
    pages.write_rows(runs, options)


def publish_comparisons():
    groups = run_comparisons([])
    pages.write_comparisons({t: g for t, g in groups.items() if not t.startswith(WITH_THE_ROWS)})


def main():
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("filter", nargs="*", help="words of a case, or of a table's heading")
    parser.add_argument("--seconds", type=float, default=SECONDS_PER_CASE, help="for each case")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--scaling", action="store_true", help="only threads, growth and elements")
    mode.add_argument("--sweep", action="store_true", help="list cliffs among types and methods")
    arguments = parser.parse_args()
    words = " ".join(arguments.filter).split()

    found = True
    if arguments.sweep:
        found = run_sweeps(words)
    elif words:
        found = run_comparisons(words) if arguments.scaling else run_rows(words, arguments.seconds)
    elif arguments.scaling:
        publish_comparisons()
    else:
        publish_rows(arguments.seconds)
    if not found:
        parser.error(f"nothing matches '{' '.join(words)}'; docs/performance.md has the names")
    if content.missing:
        print(f"Content: {content.note()}")


main()
