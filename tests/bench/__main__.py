"""Times visionops beside its peers. Only a run with no filter writes docs/performance.md."""

import argparse
import importlib
import os
import pkgutil
import sys
from unittest import mock

from bench import cases, chart, content, report
from bench.harness import SECONDS_PER_CASE, RowResult, measure

OPERATIONS = [module.name for module in pkgutil.iter_modules(cases.__path__)]


def matches(words, *names):
    return all(word.lower() in " ".join(names).lower() for word in words)


def load_rows(words):
    """Importing the peers takes seconds, so a filter that names operations loads only those."""
    for operation in [name for name in OPERATIONS if name in words] or OPERATIONS:
        for row in importlib.import_module(f"bench.cases.{operation}").ROWS:
            yield operation, row


def hold_libraries_to_one_thread():
    if cv2 := sys.modules.get("cv2"):
        cv2.setNumThreads(1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


def ours_without_avx512(row, name):
    if not (report.uses_avx512() and row.keeps_its_instructions):
        return None
    with mock.patch.dict(os.environ, VISIONOPS_CPU="avx2"):
        return row.cases[name]().ours


def run_rows(words, seconds):
    results = []
    for operation, row in load_rows(words):
        chosen = [name for name in row.cases if matches(words, operation, row.name, name)]
        if not chosen:
            continue
        print(row.name)
        result = RowResult(operation, row)
        for name in chosen:
            case = row.cases[name]()
            hold_libraries_to_one_thread()
            narrow = None if words else ours_without_avx512(row, name)
            result.timings.append(measure(name, case, seconds, narrow))
            print(report.timing_line(result.timings[-1]), flush=True)
        print(report.row_line(result))
        results.append(result)
    for operation, ratio in report.operation_ratios(results).items():
        print(f"{operation}: {ratio:.2f}x its fastest peers")
    return results


def run_comparisons(words):
    """Each group is a generator, and its docstring is its title."""
    from bench import elements, scaling

    groups = {}
    for group in scaling.GROUPS + elements.GROUPS:
        if matches(words, group.__doc__):
            print(group.__doc__)
            groups[group.__doc__] = []
            for comparison in group():
                print(report.comparison_line(comparison), flush=True)
                groups[group.__doc__].append(comparison)
    return groups


def run_sweeps(words):
    from bench import sweep

    chosen = [name for name in sweep.SWEEPS if matches(words, name)]
    for name in chosen:
        sweep.sweep(name)
    return chosen


def run_all(seconds):
    results, groups = run_rows([], seconds), run_comparisons([])
    report.write_sections(
        {
            "summary": report.summary_table(results),
            "cases": report.cases_table(results),
            "scaling": report.comparison_tables(groups),
            "conditions": report.conditions(),
        }
    )
    report.CHART.write_text(chart.chart(results), encoding="utf-8")
    print(f"Wrote {report.PAGE} and {report.CHART.name}")


def main():
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("filter", nargs="*", help="words of a case, or of a table's heading")
    parser.add_argument("--seconds", type=float, default=SECONDS_PER_CASE, help="for each case")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--scaling", action="store_true", help="only threads, growth and elements")
    mode.add_argument("--sweep", action="store_true", help="list cliffs among types and methods")
    arguments = parser.parse_args()
    words = " ".join(arguments.filter).split()

    if arguments.sweep:
        found = run_sweeps(words)
    elif arguments.scaling:
        found = run_comparisons(words)
    elif words:
        found = run_rows(words, arguments.seconds)
    else:
        run_all(arguments.seconds)
        found = True
    if not found:
        parser.error(f"nothing matches '{' '.join(words)}'; docs/performance.md has the names")
    if content.missing:
        print(f"Content: {report.content_note()}")


main()
