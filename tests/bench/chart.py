# SPDX-License-Identifier: LGPL-2.1-or-later
"""The ratios as an SVG chart: a bar for each row and run, and a dot for each case."""

import math
from xml.sax.saxutils import escape

WIDTH, LEFT, RIGHT, TOP, PITCH = 900, 310, 830, 62, 30
INK, GRID = "#1f2933", "#d9dee3"
COLOURS, COLOUR_NAMES = ["#7fb5e6", "#f0c27b"], ["blue", "amber"]


def text(x, y, words, anchor="start", weight="normal"):
    return (
        f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" font-weight="{weight}">'
        f"{escape(words)}</text>"
    )


def upright(x, top, bottom, colour):
    return f'<path d="M{x:.1f} {top}V{bottom}" stroke="{colour}"/>'


def bar(result, y, place, colour):
    start, end = sorted((place(1), place(result.ratio)))
    return [
        f'<rect x="{start:.1f}" y="{y - 5}" width="{end - start:.1f}" height="10"'
        f' fill="{colour}"/>',
        *(f'<circle cx="{place(t.ratio):.1f}" cy="{y}" r="2"/>' for t in result.timings),
    ]


def row_shapes(results, y, place):
    """`results` are those of one row, in each run."""
    shapes = [text(LEFT - 12, y + 5, results[0].name, "end")]
    for index, result in enumerate(results):
        shapes += bar(result, y + 11 * index - 5 * (len(results) - 1), place, COLOURS[index])
    return [*shapes, text(WIDTH - 16, y + 5, f"{results[0].ratio:.1f}x", "end", "bold")]


def chart(runs):
    """`runs` has the results of every row, by the name of the instructions that were allowed."""
    rows = list(zip(*runs.values(), strict=True))
    ratios = [1, *(t.ratio for results in rows for result in results for t in result.timings)]
    bars = " and ".join(f"{c} is {name}" for c, name in zip(COLOUR_NAMES, runs, strict=False))
    low, high = math.floor(math.log2(min(ratios))), math.ceil(math.log2(max(ratios)))
    bottom = TOP + PITCH * len(rows)

    def place(ratio):
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - low) / (high - low)

    shapes = [
        f'<rect width="{WIDTH}" height="{bottom + 32}" fill="white"/>',
        text(16, 24, "Speed-up over the fastest peer, on one thread", weight="bold"),
        text(16, 44, f"A dot is a case, and a bar is their geometric mean. Of the bars, {bars}."),
    ]
    for ratio in (2.0**power for power in range(low, high + 1)):
        shapes.append(upright(place(ratio), TOP, bottom, INK if ratio == 1 else GRID))
        shapes.append(text(place(ratio), bottom + 18, f"{ratio:g}x", "middle"))
    for index, results in enumerate(rows):
        shapes += row_shapes(results, TOP + PITCH * index + PITCH // 2, place)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 32}"'
        f' font-family="sans-serif" font-size="13" fill="{INK}">\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )
