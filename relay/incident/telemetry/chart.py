"""The chart of a reading that shows an onset."""

from relay.core.charts import Chart, Curve, Mark
from relay.core.telemetry import Window
from relay.incident.changes.record import Changes
from relay.incident.telemetry.metrics import MetricReading, SeriesReading

MOST_CURVES = 3


def chart_of(reading: MetricReading) -> Chart | None:
    shifted = [series for series in reading.moved if series.marked and series.shift]
    if not (shifted and reading.onset):
        return None
    curves = [_curve(series, reading) for series in shifted[:MOST_CURVES]]
    window = reading.window
    return Chart(title=reading.query, start=window.start, end=window.end, onset=reading.onset, curves=curves)


def marks_of(changes: Changes, window: Window) -> list[Mark]:
    return [
        (change.at, f"{change.kind} {change.service}".strip() + f": {change.summary}")
        for change in changes.between(window.start, window.end)
    ]


def _curve(series: SeriesReading, reading: MetricReading) -> Curve:
    start, step = reading.window.start.timestamp(), reading.step
    values = {round((at - start) / step): value for at, value in series.points}
    places = range(round(reading.window.seconds / step) + 1)
    return Curve(name=series.name, summary=series.text, values=[values.get(place) for place in places])
