"""A plot with a row for each benchmark and a mark for each figure, as SVG for a white or a dark page."""

import math
from dataclasses import dataclass
from html import escape

GREY = "#768390"
WIDTH, LEFT, RIGHT, TOP, PITCH = 840, 170, 660, 62, 20
# Each series has a shape of its own as well as a colour.
MARKS = [
    ("#3b82f6", "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0"),
    ("#e0701a", "m-4-4h8v8h-8z"),
    ("#1f9d55", "m0-5.5l5 9.5h-10z"),
    ("#a371f7", "m0-5.5l5.5 5.5l-5.5 5.5l-5.5-5.5z"),
    ("#d6409f", "m0 5.5l5-9.5h-10z"),
]


@dataclass(frozen=True)
class Row:
    name: str
    values: dict[str, float]  # by series
    remark: str


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}" fill="{GREY}">{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, opacity: float) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{GREY}" stroke-opacity="{opacity}"/>'


def mark(x: float, y: float, series: int) -> str:
    colour, outline = MARKS[series]
    return f'<path d="M{x:.1f} {y:.1f}{outline}" fill="{colour}"/>'


def ticks_around(values: list[float]) -> list[float]:
    ticks: list[float] = [step * 10.0**power for power in range(-2, 6) for step in (1, 2, 5)]
    first, last = max(t for t in ticks if t <= min(values)), min(t for t in ticks if t > max(values))
    return [tick for tick in ticks if first <= tick <= last]


def dot_plot(title: str, series: list[str], rows: list[Row], even: float | None = None) -> str:
    """The scale is logarithmic. `even` is a value to draw a line at, from which each row's own line starts."""
    ticks = ticks_around([*(value for row in rows for value in row.values.values()), *([even] if even else [])])
    bottom = TOP + PITCH * len(rows)

    def place(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(value / ticks[0]) / math.log(ticks[-1] / ticks[0])

    parts = [f'<g font-weight="600">{text(8, 12, title)}</g>']
    x = float(LEFT)
    for number, name in enumerate(series):
        parts += [mark(x, 36, number), text(x + 10, 36, name)]
        x += 40 + 6.5 * len(name)
    for tick in ticks:
        parts.append(line(place(tick), TOP - 10, place(tick), bottom - 6, 1 if tick == even else 0.25))
        parts.append(text(place(tick), bottom + 4, f"{tick:g}", "middle"))
    for number, row in enumerate(rows):
        y = TOP + PITCH * number
        ends = [*row.values.values(), *([even] if even else [])]
        parts += [text(LEFT - 12, y, row.name, "end"), text(RIGHT + 14, y, row.remark)]
        parts.append(line(place(min(ends)), y, place(max(ends)), y, 0.6))
        parts += [mark(place(row.values[name]), y, series.index(name)) for name in series[::-1] if name in row.values]
    size = f'viewBox="0 0 {WIDTH} {bottom + 18}" width="{WIDTH}" height="{bottom + 18}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="system-ui, sans-serif" font-size="12">'
    return "\n".join([head, f"<title>{escape(title)}</title>", *parts, "</svg>\n"])
