"""What production shows, reduced to what an engineer would see at a glance."""

from relay.incident.telemetry.catalog import discover, service_selector
from relay.incident.telemetry.chart import chart_of
from relay.incident.telemetry.logs import LogReading, read_logs
from relay.incident.telemetry.metrics import MetricReading, read_metrics
from relay.incident.telemetry.stack import stack_trace

__all__ = [
    "LogReading",
    "MetricReading",
    "chart_of",
    "discover",
    "read_logs",
    "read_metrics",
    "service_selector",
    "stack_trace",
]
