"""Chores for whoever is on call. Run with `python -m bellgrove.admin`."""

import argparse
import csv
import sys
from collections import Counter

from . import billing, db, queue, store
from .models import Event

KEEP_DAYS = 90
BATCH = 5000


def show_dead() -> None:
    """Count the events that we gave up on, by source."""
    counts = Counter(Event.loads(raw).source_id for raw in queue.redis.lrange(queue.DEAD, 0, -1))
    for source_id, count in counts.most_common():
        source = store.get_source(source_id)
        print(f"{count:>7}  {source_id}  {source.name if source else '(deleted)'}")


def prune() -> None:
    """Delete old deliveries, in batches so that no lock is held for long."""
    query = """
        DELETE FROM deliveries WHERE id IN (
            SELECT id FROM deliveries WHERE created_at < now() - make_interval(days => %s) LIMIT %s
        ) RETURNING id
    """
    deleted = 0
    while rows := db.fetch_all(query, KEEP_DAYS, BATCH):
        deleted += len(rows)
    print(f"deleted {deleted} deliveries")


def invoices() -> None:
    """Write last month's invoices as CSV."""
    query = """
        SELECT a.name, a.plan, count(DISTINCT d.event_id) AS events
        FROM accounts a LEFT JOIN deliveries d ON d.account_id = a.id
            AND d.created_at >= date_trunc('month', now()) - interval '1 month'
            AND d.created_at < date_trunc('month', now())
        GROUP BY a.id ORDER BY a.name
    """
    writer = csv.writer(sys.stdout)
    writer.writerow(["account", "plan", "events", "dollars"])
    for row in db.fetch_all(query):
        if cents := billing.invoice_cents(row["plan"], row["events"]):
            writer.writerow([row["name"], row["plan"], row["events"], f"{cents / 100:.2f}"])


COMMANDS = {"dead": show_dead, "prune": prune, "invoices": invoices}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        commands.add_parser(name, help=command.__doc__)
    chosen = COMMANDS[parser.parse_args().command]
    with db.pool:
        chosen()


if __name__ == "__main__":
    main()
