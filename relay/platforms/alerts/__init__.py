"""Alert webhooks: Alertmanager, Grafana, PagerDuty and Sentry."""

from relay.platforms.alerts.webhook import AlertWebhooks

__all__ = ["AlertWebhooks"]
