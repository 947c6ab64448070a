# SPDX-License-Identifier: LGPL-2.1-or-later
"""Finds the rows in cases/, and times them."""

import importlib
import pkgutil
import sys

import visionops
from bench import cases, report
from bench.harness import RowResult, measure

OPERATIONS = [module.name for module in pkgutil.iter_modules(cases.__path__)]


def matches(words, *names):
    return all(word.lower() in " ".join(names).lower() for word in words)


def load_rows(words):
    """Importing the peers takes seconds, so a filter that names operations loads only those."""
    for operation in [name for name in OPERATIONS if name in words] or OPERATIONS:
        for row in importlib.import_module(f"bench.cases.{operation}").ROWS:
            yield operation, row


def hold_libraries_to_one_thread():
    visionops.set_num_threads(1)
    if cv2 := sys.modules.get("cv2"):
        cv2.setNumThreads(1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


def run_rows(words, seconds):
    results = []
    for operation, row in load_rows(words):
        chosen = [name for name in row.cases if matches(words, operation, row.name, name)]
        if not chosen:
            continue
        print(row.name)
        result = RowResult(row.name, row.target, row.in_readme)
        for name in chosen:
            case = row.cases[name]()
            hold_libraries_to_one_thread()
            result.timings.append(measure(name, case, seconds))
            print(report.timing_line(result.timings[-1]), flush=True)
        print(report.row_line(result, len(chosen) == len(row.cases)))
        results.append(result)
    return results
