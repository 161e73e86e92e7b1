"""Email to account owners."""

import logging
import smtplib
from email.message import EmailMessage
from pathlib import Path

from .. import config, queue
from ..models import Account, Source

log = logging.getLogger(__name__)

FROM = "Bellgrove <notifications@bellgrove.example.com>"
QUIET_SECONDS = 6 * 3600


def send(to: str, template: str, **values: str) -> None:
    subject, _, body = Path(__file__).with_name(f"{template}.txt").read_text().format(**values).partition("\n\n")
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = FROM, to, subject
    message.set_content(body)
    try:
        with smtplib.SMTP(config.SMTP_HOST, 587, timeout=10) as smtp:
            smtp.starttls()
            smtp.send_message(message)
    except OSError:
        log.exception("could not send the %s email", template)


def notify_failure(account: Account, source: Source) -> None:
    if queue.redis.set(f"notified:{source.id}", 1, nx=True, ex=QUIET_SECONDS):
        send(account.owner_email, "delivery_failed", account=account.name, source=source.name, app_url=config.APP_URL)
