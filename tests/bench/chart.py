"""The ratios as an SVG chart: a bar for each row, a dot for each case, a tick for the target."""

import math
from xml.sax.saxutils import escape

WIDTH, LEFT, RIGHT, TOP, PITCH = 900, 290, 830, 62, 30
INK, GRID, MET, SHORT = "#1f2933", "#d9dee3", "#7fb5e6", "#f0c27b"


def text(x, y, words, anchor="start", weight="normal"):
    return (
        f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" font-weight="{weight}">'
        f"{escape(words)}</text>"
    )


def upright(x, top, bottom, colour, width=1):
    return f'<path d="M{x:.1f} {top}V{bottom}" stroke="{colour}" stroke-width="{width}"/>'


def row_shapes(result, y, place):
    start, end = sorted((place(1), place(result.ratio)))
    return [
        text(LEFT - 12, y + 5, result.row.name, "end"),
        f'<rect x="{start:.1f}" y="{y - 9}" width="{end - start:.1f}" height="18"'
        f' fill="{MET if result.met else SHORT}"/>',
        upright(place(result.row.target), y - 12, y + 12, INK, 2),
        *(f'<circle cx="{place(t.ratio):.1f}" cy="{y}" r="2.5"/>' for t in result.timings),
        text(WIDTH - 16, y + 5, f"{result.ratio:.2f}x", "end", "bold"),
    ]


def chart(results):
    ratios = [1, *(r.row.target for r in results), *(t.ratio for r in results for t in r.timings)]
    low, high = math.floor(math.log2(min(ratios))), math.ceil(math.log2(max(ratios)))
    bottom = TOP + PITCH * len(results)

    def place(ratio):
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - low) / (high - low)

    shapes = [
        f'<rect width="{WIDTH}" height="{bottom + 32}" fill="white"/>',
        text(16, 24, "Times as fast as the fastest peer, on one thread", weight="bold"),
        text(16, 44, "Bar: geometric mean (amber if short). Dots: cases. Tick: target."),
    ]
    for ratio in (2.0**power for power in range(low, high + 1)):
        shapes.append(upright(place(ratio), TOP, bottom, INK if ratio == 1 else GRID))
        shapes.append(text(place(ratio), bottom + 18, f"{ratio:g}x", "middle"))
    for index, result in enumerate(results):
        shapes += row_shapes(result, TOP + PITCH * index + PITCH // 2, place)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 32}"'
        f' font-family="sans-serif" font-size="13" fill="{INK}">\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )
