"""Connections to PostgreSQL."""

from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from . import config

pool = ConnectionPool(
    config.DATABASE_URL,
    min_size=1,
    max_size=config.DB_POOL_SIZE,
    timeout=config.DB_POOL_TIMEOUT_SECONDS,
    kwargs={"row_factory": dict_row},
    open=False,
)


def fetch_all(query: str, *params: object) -> list[dict]:
    with pool.connection() as connection:
        return connection.execute(query, params).fetchall()


def fetch_one(query: str, *params: object) -> dict | None:
    with pool.connection() as connection:
        return connection.execute(query, params).fetchone()


def execute(query: str, *params: object) -> None:
    with pool.connection() as connection:
        connection.execute(query, params)
