"""The one way out. Whatever Relay does to the world is an act, and takes the path in `outbox`."""
