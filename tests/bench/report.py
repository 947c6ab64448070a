"""The results as text for the terminal, and as Markdown for docs/performance.md."""

import importlib.metadata
import os
import platform
import re
import subprocess
from pathlib import Path

from bench import content
from bench.harness import mean_ratio
from binding.core import ROOT, Context

PAGE = ROOT / "docs" / "performance.md"
CHART = PAGE.with_suffix(".svg")
PYTHON_PEERS = [
    "numpy",
    "scipy",
    "pillow",
    "torch",
    "opencv-python-headless",
    "cykooz.resizer",
    "scikit-learn",
]
C_PEERS = {"zimg": "zimg", "swscale": "libswscale", "FFTW": "fftw3f", "GStreamer": "gstreamer-1.0"}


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


def row_line(result):
    whole = len(result.timings) == len(result.row.cases)
    outcome = verdict(result.met) if whole else "only some cases were run"
    return f"  geometric mean {result.ratio:.2f}x, target {result.row.target:g}x: {outcome}"


def comparison_cells(comparison):
    amounts = [
        f"{amount / 2**20:.1f} MiB" if comparison.in_bytes else f"{micros(amount)} µs"
        for amount in (comparison.measured, comparison.against)
    ]
    limit = f"≥ {comparison.at_least:g}" if comparison.at_least else f"≤ {comparison.at_most:.3g}"
    return [comparison.name, *amounts, f"{comparison.ratio:.2f}", limit, verdict(comparison.met)]


def comparison_line(comparison):
    return "  {:<52} {:>12} / {:>12} = {:>6}  {:<7} {}".format(*comparison_cells(comparison))


def operation_ratios(results):
    timings = {}
    for result in results:
        timings.setdefault(result.operation, []).extend(result.timings)
    return {operation: mean_ratio(all_cases) for operation, all_cases in timings.items()}


def content_note():
    if not content.missing:
        return "real photographs and label maps"
    return "GENERATED STAND-INS for the absent " + ", ".join(sorted(content.missing))


def table(heads, alignment, rows):
    rules = ["---:" if side == "r" else "---" for side in alignment]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [heads, rules, *rows])


def summary_table(results):
    def without_avx512(result):
        return f"{result.ratio_without_avx512:.2f}x" if result.ratio_without_avx512 else ""

    columns = {
        "Row": lambda result: result.row.name,
        "Geometric mean": lambda result: f"**{result.ratio:.2f}x**",
        "Worst case": lambda result: f"{min(timing.ratio for timing in result.timings):.2f}x",
        **({"Ours held to AVX2": without_avx512} if uses_avx512() else {}),
        "At the floor": lambda result: f"{result.ratio_at_floor:.1f}x",
        "Target": lambda result: f"{result.row.target:g}x",
        "": lambda result: verdict(result.met),
    }
    rows = [[cell(result) for cell in columns.values()] for result in results]
    summary = table(list(columns), f"l{'r' * (len(columns) - 2)}l", rows)
    means = operation_ratios(results)
    by_operation = ", ".join(f"{operation} **{mean:.2f}x**" for operation, mean in means.items())
    return f"{summary}\nOver all of each operation's cases: {by_operation}.\n"


def cases_table(results):
    rows = [
        [
            "" if index else result.row.name,
            timing.case,
            micros(timing.ours),
            timing.fastest_peer,
            micros(timing.peers[timing.fastest_peer]),
            f"{timing.ratio:.2f}x",
            micros(timing.floor),
        ]
        for result in results
        for index, timing in enumerate(result.timings)
    ]
    heads = ["Row", "Case", "Ours (µs)", "Fastest peer", "Its time (µs)", "Ratio", "Floor (µs)"]
    return table(heads, "llrlrrr", rows)


def comparison_tables(groups):
    """A group's title is a heading, a colon, and what is compared."""
    heads = ["Case", "Measured", "Against", "Ratio", "Limit", ""]
    parts = []
    for title, comparisons in groups.items():
        heading, what = title.split(": ", 1)
        rows = [comparison_cells(comparison) for comparison in comparisons]
        parts.append(f"**{heading}**: {what}.\n\n{table(heads, 'lrrrrl', rows)}")
    return "\n".join(parts)


def first_line(*command):
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    return lines[0] if lines else "unknown"


def uses_avx512():
    flags = Path("/proc/cpuinfo").read_text().split()
    needed = {"avx512vbmi", "avx512_vbmi2", "avx512_vnni", "avx512_vpopcntdq"}
    return needed <= set(flags) and "VISIONOPS_CPU" not in os.environ


def conditions():
    cpu = Path("/proc/cpuinfo").read_text()
    model, family = (re.search(rf"{key}\s*: (.*)", cpu) for key in ("model name", "cpu family"))
    hardware = f"{model[1]} (CPU family {family[1]})" if model and family else platform.machine()
    versions = [f"{name} {importlib.metadata.version(name)}" for name in PYTHON_PEERS]
    versions += [f"{n} {first_line('pkg-config', '--modversion', p)}" for n, p in C_PEERS.items()]
    return (
        "- Command: `tests/bench/run`\n"
        f"- Hardware: {hardware},"
        f" {len(os.sched_getaffinity(0))} cores; our `{Context().implementation}` code"
        f"{', with AVX-512' if uses_avx512() else ''}\n"
        f"- Load average at the end, of which about 1 is the benchmark: {os.getloadavg()[0]:.1f}\n"
        f"- Compiler: {first_line(os.environ.get('CC', 'cc'), '--version')}\n"
        f"- Peers: {', '.join(versions)}\n"
        f"- Content: {content_note()}\n"
    )


def write_sections(sections):
    """Replaces what stands between <!-- NAME:begin --> and <!-- NAME:end --> in the page."""
    page = PAGE.read_text(encoding="utf-8")
    for name, text in sections.items():
        before, rest = page.split(f"<!-- {name}:begin -->")
        _, after = rest.split(f"<!-- {name}:end -->")
        page = f"{before}<!-- {name}:begin -->\n{text}<!-- {name}:end -->{after}"
    PAGE.write_text(page, encoding="utf-8")
