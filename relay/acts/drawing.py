"""A chart as a PNG, or as text where that cannot be."""

import io
import math
import threading
import warnings
from datetime import UTC

from relay.core.charts import Chart, Curve
from relay.core.text import cut, literal

BARS = "▁▂▃▄▅▆▇█"
WIDTH = 30
INK, FAINT, CURVE, ONSET, CHANGE = "#1d1c1d", "#e4e4e4", "#1264a3", "#d0342c", "#8a5a00"

_drawing = threading.Lock()
"""Matplotlib's font cache is shared between figures."""


def png(chart: Chart) -> bytes:
    """It blocks, and needs the `charts` extra. Each curve has its own panel, since their units may differ."""
    from matplotlib import dates, ticker
    from matplotlib.figure import Figure

    with _drawing, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        large = ticker.EngFormatter(sep="")
        height = 1.1 + 1.1 * len(chart.curves) + 0.18 * len(chart.marks)
        figure = Figure(figsize=(7, height), dpi=130, layout="constrained")
        panels = figure.subplots(len(chart.curves), sharex=True, squeeze=False)[:, 0]
        figure.suptitle(cut(chart.title, 85), x=0.01, ha="left", size=9, weight="bold", color=INK, parse_math=False)
        for panel, curve in zip(panels, chart.curves, strict=True):
            step = (chart.end - chart.start) / (len(curve.values) - 1)
            times = [chart.start + place * step for place in range(len(curve.values))]
            panel.plot(times, [math.nan if value is None else value for value in curve.values], color=CURVE, lw=1.4)
            panel.set_title(cut(curve.name, 95), loc="left", size=8, color=INK, parse_math=False)
            panel.set_xlim(chart.start, chart.end)
            panel.yaxis.set_major_locator(ticker.MaxNLocator(4))
            panel.yaxis.set_major_formatter(lambda value, _: f"{value:g}" if abs(value) < 1e3 else large(value))
            panel.tick_params(labelsize=8, length=0)
            panel.grid(axis="y", color=FAINT)
            panel.spines[["top", "right", "left"]].set_visible(False)
            key = [panel.axvline(chart.onset, color=ONSET, lw=1)]
            key += [panel.axvline(at, color=CHANGE, lw=1, ls="--") for at, _ in chart.marks]
        for number, (at, _) in enumerate(chart.marks, 1):
            # At heights of their own, since changes often come close together.
            place = (at, 1 - 0.16 * (number - 1))
            box = {"boxstyle": "circle,pad=0.15", "fc": "white", "ec": CHANGE}
            panels[0].annotate(
                str(number), place, xycoords=("data", "axes fraction"), ha="center", va="top", size=7, bbox=box
            )
        axis = panels[-1].xaxis
        axis.set_major_formatter(dates.DateFormatter(_clock(chart), UTC))  # type: ignore[no-untyped-call]
        axis.set_major_locator(dates.AutoDateLocator(UTC, minticks=3, maxticks=7))  # type: ignore[no-untyped-call]
        labels = [f"Onset, {chart.onset:%d %b %H:%M} UTC"]
        labels += [
            f"{number}. {at:{_clock(chart)}} {cut(label, 85)}" for number, (at, label) in enumerate(chart.marks, 1)
        ]
        for text in figure.legend(key, labels, loc="outside lower left", frameon=False, fontsize=8).get_texts():
            text.set_parse_math(False)
        figure.savefig(image := io.BytesIO(), format="png")
    return image.getvalue()


def sparklines(chart: Chart) -> str:
    """As Markdown."""
    clock = _clock(chart)
    rows = [f"{literal(cut(chart.title, 200))}, {chart.start:{clock}} to {chart.end:{clock}} UTC"]
    rows += [f"- `{_bars(curve)}` {literal(f'{curve.name} {curve.summary}')}" for curve in chart.curves]
    rows += [f"- Change at {at:{clock}}: {literal(cut(label, 120))}" for at, label in chart.marks]
    return "\n".join(rows)


def _bars(curve: Curve) -> str:
    known = [value for value in curve.values if value is not None]
    low, high, size = min(known), max(known), math.ceil(len(curve.values) / WIDTH)
    bars = ""
    for start in range(0, len(curve.values), size):
        part = [value for value in curve.values[start : start + size] if value is not None]
        # The point furthest from where the curve began, so that no spike or dip is averaged away.
        value = max(part, key=lambda value: abs(value - known[0]), default=None)
        bars += "·" if value is None else BARS[round((value - low) / (high - low or 1) * (len(BARS) - 1))]
    return bars


def _clock(chart: Chart) -> str:
    return "%d %b %H:%M" if (chart.end - chart.start).days else "%H:%M"
