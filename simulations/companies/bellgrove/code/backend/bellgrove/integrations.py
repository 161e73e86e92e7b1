"""Connecting an account to Linear or GitHub with OAuth."""

import os
import secrets
from urllib.parse import urlencode

import httpx
from flask import Blueprint, abort, request, session

from . import config, db
from .api import account_id

routes = Blueprint("integrations", __name__, url_prefix="/api/integrations")

PROVIDERS = {
    "linear": ("https://linear.app/oauth/authorize", "https://api.linear.app/oauth/token"),
    "github": ("https://github.com/login/oauth/authorize", "https://github.com/login/oauth/access_token"),
}


@routes.get("")
def list_integrations():
    rows = db.fetch_all("SELECT provider FROM integrations WHERE account_id = %s", account_id())
    connected = {row["provider"] for row in rows}
    return [{"provider": provider, "connected": provider in connected} for provider in PROVIDERS]


@routes.post("/<any(linear, github):provider>/authorize")
def authorize(provider: str):
    session["oauth"] = {"provider": provider, "state": secrets.token_urlsafe(16)}
    query = {
        "client_id": os.environ[f"{provider.upper()}_CLIENT_ID"],
        "redirect_uri": f"{config.APP_URL}/oauth/callback",
        "response_type": "code",
        "state": session["oauth"]["state"],
    }
    return {"url": f"{PROVIDERS[provider][0]}?{urlencode(query)}"}


@routes.post("/exchange")
def exchange():
    started = session.pop("oauth", None)
    if started is None or started["state"] != request.json["state"]:
        abort(400)
    provider = started["provider"]
    form = {
        "grant_type": "authorization_code",
        "code": request.json["code"],
        "redirect_uri": request.json["redirect_uri"],
        "client_id": os.environ[f"{provider.upper()}_CLIENT_ID"],
        "client_secret": os.environ[f"{provider.upper()}_CLIENT_SECRET"],
    }
    grant = httpx.post(PROVIDERS[provider][1], data=form, headers={"Accept": "application/json"}).json()
    if "access_token" not in grant:
        return {"error": grant.get("error", "exchange refused")}, 400
    query = """
        INSERT INTO integrations (account_id, provider, access_token) VALUES (%s, %s, %s)
        ON CONFLICT (account_id, provider) DO UPDATE SET access_token = excluded.access_token
    """
    db.execute(query, account_id(), provider, grant["access_token"])
    return {"provider": provider}
