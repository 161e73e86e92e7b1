"""What the app reads and writes, for the signed-in account."""

import secrets

from flask import Blueprint, abort, request, session

from . import billing, store

routes = Blueprint("api", __name__, url_prefix="/api")


def account_id() -> int:
    return session.get("account_id") or abort(401)


@routes.get("/sources")
def list_sources():
    return store.list_sources(account_id())


@routes.post("/sources")
def create_source():
    source_id = f"src_{secrets.token_urlsafe(18)}"
    store.create_source(source_id, account_id(), request.json["name"])
    return {"id": source_id}, 201


@routes.post("/sources/<source_id>/endpoints")
def create_endpoint(source_id: str):
    source = store.get_source(source_id)
    if source is None or source.account_id != account_id():
        abort(404)
    url = request.json["url"]
    if not url.startswith("https://"):
        return {"error": "an endpoint must use https"}, 422
    signing_secret = secrets.token_hex(24)
    store.create_endpoint(source_id, url, signing_secret)
    return {"signing_secret": signing_secret}, 201


@routes.get("/deliveries")
def list_deliveries():
    return store.recent_deliveries(account_id())


@routes.get("/usage")
def usage():
    account = store.get_account(account_id())
    events = store.events_this_month(account.id)
    return {"plan": account.plan, "events": events, "cents": billing.invoice_cents(account.plan, events)}
