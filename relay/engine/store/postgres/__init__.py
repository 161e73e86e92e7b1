"""The journal in a schema of a PostgreSQL database, which replicas share."""

from importlib.util import find_spec

from relay.core.errors import RelayError

if not find_spec("psycopg"):
    raise RelayError("RELAY_DATABASE_URL needs PostgreSQL's driver: in Relay's clone, run `pip install '.[postgres]'`.")
