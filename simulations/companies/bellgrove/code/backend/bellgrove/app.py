"""The web process."""

import os

from flask import Flask
from psycopg import OperationalError

from . import api, auth, config, db, ingress, integrations, queue


def create_app() -> Flask:
    app = Flask(__name__)
    app.secret_key = os.environ["SESSION_SECRET"]
    app.config["MAX_CONTENT_LENGTH"] = config.MAX_BODY_BYTES
    app.config["SESSION_COOKIE_SAMESITE"] = "Lax"
    app.register_blueprint(ingress.routes)
    app.register_blueprint(api.routes)
    app.register_blueprint(integrations.routes)
    app.register_blueprint(auth.routes)
    db.pool.open()

    @app.get("/healthz")
    def health():
        return {"queued": queue.depth()}

    @app.errorhandler(OperationalError)
    def unavailable(error):
        app.logger.warning("request failed: %s", error)
        return {"error": "service unavailable"}, 503

    return app
