# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the results into docs/performance.md, its chart and the README.

`runs` has the results of every row, by the name of the instructions that everyone was allowed.
"""

import importlib.metadata
import os
import platform
import re
import subprocess
from collections import Counter
from pathlib import Path

import visionops
from bench import HELD_TO_AVX2, ROOT, chart, content, ipp, native
from bench.report import comparison_cells, micros

PAGE, README = ROOT / "docs" / "performance.md", ROOT / "README.md"
CHART = PAGE.with_suffix(".svg")
PYTHON_PEERS = {
    "OpenCV": "opencv-python-headless",
    **({"IPP": "ipp-static"} if ipp.AVAILABLE else {}),
    "torch": "torch",
    "NumPy": "numpy",
    "Pillow": "pillow",
    "fast_image_resize by cykooz.resizer": "cykooz.resizer",
    "ONNX Runtime": "onnxruntime",
    "cityscapesScripts": "cityscapesScripts",
}
C_PEERS = {"zimg": "zimg", "swscale": "libswscale", "FFTW": "fftw3f", "GStreamer": "gstreamer-1.0"}


def instructions():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needed = {"avx512vbmi", "avx512_vbmi2", "avx512_vnni", "avx512_vpopcntdq"}
    ours = visionops.cpu_capability().upper()
    return "AVX-512" if ours == "AVX2" and needed <= flags and not HELD_TO_AVX2 else ours


def processor():
    cpu = Path("/proc/cpuinfo").read_text()
    model, family = (re.search(rf"{key}\s*: (.*)", cpu) for key in ("model name", "cpu family"))
    return f"{model[1]} (CPU family {family[1]})" if model and family else platform.machine()


def first_line(*command):
    return subprocess.check_output(command, text=True).splitlines()[0]


def libyuv_version():
    macros = subprocess.check_output(
        [native.COMPILER, "-dM", "-E", "-include", "libyuv/version.h", "-xc", os.devnull], text=True
    )
    return re.search(r"LIBYUV_VERSION (\d+)", macros)[1]


def conditions():
    versions = [f"{name} {importlib.metadata.version(p)}" for name, p in PYTHON_PEERS.items()]
    versions += [f"libyuv {libyuv_version()}"]
    versions += [f"{name} {native.pkg_config('--modversion', p)[0]}" for name, p in C_PEERS.items()]
    return (
        "- Command: `tests/bench/run`\n"
        f"- Hardware: {processor()}, {len(os.sched_getaffinity(0))} cores, with {instructions()}\n"
        f"- Load average at the end, of which about 1 is the benchmark: {os.getloadavg()[0]:.1f}\n"
        f"- Compiler: {first_line(native.COMPILER, '--version')}\n"
        f"- Peers: {', '.join(versions)}\n"
        f"- Content: {content.note()}\n"
    )


def table(heads, alignment, rows):
    rules = ["---:" if side == "r" else "---" for side in alignment]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [heads, rules, *rows])


def speed_up(ratio):
    """Near 1 and below it, one decimal could hide which side is faster."""
    return f"{ratio:.2f}x" if ratio < 1.2 else f"{ratio:.1f}x"


def by_row(runs):
    """For each row, its result in each run."""
    return list(zip(*runs.values(), strict=True))


def by_case(runs):
    """For each case, the name of its row and its timing in each run."""
    return [
        (results[0].name, timings)
        for results in by_row(runs)
        for timings in zip(*(result.timings for result in results), strict=True)
    ]


def fastest_peers(timings):
    """The libraries that win most often come first. A peer's form, in brackets, is left out."""
    wins = Counter(timing.fastest_peer.split(" (")[0] for timing in timings)
    return ", ".join(name for name, _ in wins.most_common())


def jobs_table(runs, only_for_readme=False):
    rows = [
        [
            results[0].name,
            *(speed_up(result.ratio) for result in results),
            fastest_peers(timing for result in results for timing in result.timings),
        ]
        for results in by_row(runs)
        if results[0].in_readme or not only_for_readme
    ]
    heads = ["Job", *(f"With {name}" for name in runs), "Fastest peer"]
    return table(heads, f"l{'r' * len(runs)}l", rows)


def slow_cases(runs):
    return [(row, timings) for row, timings in by_case(runs) if any(t.ratio < 1 for t in timings)]


def slow_table(runs):
    rows = [
        [
            row,
            timings[0].case,
            *(speed_up(timing.ratio) for timing in timings),
            fastest_peers(timing for timing in timings if timing.ratio < 1),
        ]
        for row, timings in slow_cases(runs)
    ]
    heads = ["Job", "Case", *(f"With {name}" for name in runs), "Faster peer"]
    return (
        table(heads, f"ll{'r' * len(runs)}l", rows) if rows else "No case is slower than a peer.\n"
    )


def cases_table(name, results):
    rows = [
        [
            "" if index else result.name,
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
    heads = ["Job", "Case", "Ours (µs)", "Fastest peer", "Its time (µs)", "Speed-up", "Floor (µs)"]
    return f"### With {name}\n\n{table(heads, 'llrlrrr', rows)}"


def comparison_tables(groups):
    """A group's title is a heading, a colon, and what is compared."""
    parts = []
    for title, comparisons in groups.items():
        heading, what = title.split(": ", 1)
        rows = [comparison_cells(comparison) for comparison in comparisons]
        cells = table(["Case", "Measured", "Against", "Ratio"], "lrrr", rows)
        parts.append(f"**{heading}**: {what}.\n\n{cells}")
    return "\n".join(parts)


def readme_section(runs):
    return (
        f"{jobs_table(runs, only_for_readme=True)}\n"
        f"The figures are from this CPU: {processor()}. A peer is faster in"
        f" [{len(slow_cases(runs))} of the {len(by_case(runs))} cases]"
        "(docs/performance.md#where-a-peer-is-faster).\n"
    )


def write_sections(path, **sections):
    """Replaces what stands between <!-- NAME:begin --> and <!-- NAME:end --> in the file."""
    page = path.read_text(encoding="utf-8")
    for name, text in sections.items():
        before, rest = page.split(f"<!-- {name}:begin -->")
        _, after = rest.split(f"<!-- {name}:end -->")
        page = f"{before}<!-- {name}:begin -->\n{text}<!-- {name}:end -->{after}"
    path.write_text(page, encoding="utf-8")
    print(f"Wrote {path}")


def write_rows(runs, options):
    print(f"\nSlower than a peer:\n{slow_table(runs)}")
    CHART.write_text(chart.chart(runs), encoding="utf-8")
    write_sections(README, speed=readme_section(runs))
    write_sections(
        PAGE,
        summary=f"![The speed-up of each job and case]({CHART.name})\n\n{jobs_table(runs)}",
        slow=slow_table(runs),
        cases="\n".join(cases_table(*run) for run in runs.items()),
        options=comparison_tables(options),
        conditions=conditions(),
    )


def write_comparisons(groups):
    source = f"These tables are from `tests/bench/run --scaling` on this CPU: {processor()}"
    write_sections(PAGE, scaling=f"{source}, with {instructions()}.\n\n{comparison_tables(groups)}")
