"""Settings, read once from the environment."""

import os

DATABASE_URL = os.environ.get("DATABASE_URL", "postgresql://localhost/bellgrove")
DB_POOL_SIZE = int(os.environ.get("DB_POOL_SIZE", "5"))
DB_POOL_TIMEOUT_SECONDS = 2

REDIS_URL = os.environ.get("REDIS_URL", "redis://localhost:6379/0")
APP_URL = os.environ.get("APP_URL", "http://localhost:5173")
SMTP_HOST = os.environ.get("SMTP_HOST", "localhost")

MAX_BODY_BYTES = 512 * 1024
DELIVERY_TIMEOUT_SECONDS = 10
MAX_RETRIES = 3
