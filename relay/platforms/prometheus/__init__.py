"""Metrics from Prometheus, or from whatever speaks its query API."""

from relay.platforms.prometheus.api import Prometheus

__all__ = ["Prometheus"]
