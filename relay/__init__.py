"""Relay, an incident-response teammate. Its modules are internal; docs/interface.md names what is public."""
