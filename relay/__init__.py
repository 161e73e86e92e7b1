"""Relay, an incident-response teammate. Its modules are internal; docs/interface.md names what is public."""

import time

STARTED = time.time()
"""Before any other of Relay's code was loaded."""
