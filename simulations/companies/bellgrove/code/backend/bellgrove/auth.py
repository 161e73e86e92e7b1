"""Signing in with a link sent by email."""

import hashlib
import secrets

from flask import Blueprint, redirect, request, session

from . import config, db, queue, store
from .emails import sender

routes = Blueprint("auth", __name__, url_prefix="/api/auth")

LINK_SECONDS = 15 * 60
LINKS_PER_HOUR = 5


def link_key(token: str) -> str:
    return f"sign-in:{hashlib.sha256(token.encode()).hexdigest()}"


def within_allowance(email: str) -> bool:
    key = f"sign-in-count:{email}"
    sent, _ = queue.redis.pipeline().incr(key).expire(key, 3600, nx=True).execute()
    return sent <= LINKS_PER_HOUR


@routes.post("/link")
def send_link():
    email = request.json["email"].strip().lower()
    account = db.fetch_one("SELECT id FROM accounts WHERE lower(owner_email) = %s", email)
    if account and within_allowance(email):
        token = secrets.token_urlsafe(32)
        queue.redis.set(link_key(token), account["id"], ex=LINK_SECONDS)
        sender.send(email, "sign_in", link=f"{config.APP_URL}/api/auth/link/{token}")
    # The same answer either way, so that nobody can find out who has an account.
    return {"sent": True}, 202


@routes.get("/link/<token>")
def follow_link(token: str):
    account_id = queue.redis.getdel(link_key(token))
    if account_id is None:
        return redirect("/sign-in?expired")
    session.clear()
    session["account_id"] = int(account_id)
    return redirect("/deliveries" if store.list_sources(int(account_id)) else "/welcome")


@routes.post("/sign-out")
def sign_out():
    session.clear()
    return {}
