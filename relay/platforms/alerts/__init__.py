"""Alert webhooks: Alertmanager, Datadog, Grafana, PagerDuty, Sentry, and a generic one."""

from relay.platforms.alerts.channel import AlertChannel
from relay.platforms.alerts.webhook import AlertWebhooks

__all__ = ["AlertChannel", "AlertWebhooks"]
