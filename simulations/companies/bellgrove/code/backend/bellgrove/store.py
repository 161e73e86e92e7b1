"""Queries for accounts, sources, endpoints and deliveries."""

from . import db
from .models import Account, Endpoint, Event, Source


def get_account(account_id: int) -> Account:
    return Account(**db.fetch_one("SELECT id, name, owner_email, plan FROM accounts WHERE id = %s", account_id))


def get_source(source_id: str) -> Source | None:
    row = db.fetch_one("SELECT id, account_id, name, paused FROM sources WHERE id = %s", source_id)
    return Source(**row) if row else None


def list_sources(account_id: int) -> list[dict]:
    return db.fetch_all("SELECT id, name, paused FROM sources WHERE account_id = %s ORDER BY name", account_id)


def create_source(source_id: str, account_id: int, name: str) -> None:
    db.execute("INSERT INTO sources (id, account_id, name) VALUES (%s, %s, %s)", source_id, account_id, name)


def list_endpoints(source_id: str) -> list[Endpoint]:
    rows = db.fetch_all("SELECT id, url, signing_secret FROM endpoints WHERE source_id = %s AND enabled", source_id)
    return [Endpoint(**row) for row in rows]


def create_endpoint(source_id: str, url: str, signing_secret: str) -> None:
    query = "INSERT INTO endpoints (source_id, url, signing_secret) VALUES (%s, %s, %s)"
    db.execute(query, source_id, url, signing_secret)


def record_delivery(source: Source, endpoint: Endpoint, event: Event, status: int | None, duration_ms: int) -> None:
    query = """
        INSERT INTO deliveries (account_id, endpoint_id, event_id, attempt, status, duration_ms)
        VALUES (%s, %s, %s, %s, %s, %s)
    """
    db.execute(query, source.account_id, endpoint.id, event.id, event.attempt, status, duration_ms)


def recent_deliveries(account_id: int, limit: int = 100) -> list[dict]:
    query = """
        SELECT d.id, d.event_id, e.url, d.attempt, d.status, d.duration_ms, d.created_at
        FROM deliveries d JOIN endpoints e ON e.id = d.endpoint_id
        WHERE d.account_id = %s ORDER BY d.created_at DESC LIMIT %s
    """
    return db.fetch_all(query, account_id, limit)


def events_this_month(account_id: int) -> int:
    query = """
        SELECT count(DISTINCT event_id) AS events FROM deliveries
        WHERE account_id = %s AND created_at >= date_trunc('month', now())
    """
    return db.fetch_one(query, account_id)["events"]
