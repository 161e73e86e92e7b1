"""Strict stand-ins for Prometheus, Loki and Sentry."""

from relay.sandbox.telemetry.loki import LokiStandIn
from relay.sandbox.telemetry.prometheus import PrometheusStandIn
from relay.sandbox.telemetry.sentry import SentryStandIn

__all__ = ["LokiStandIn", "PrometheusStandIn", "SentryStandIn"]
