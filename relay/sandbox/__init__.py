"""Strict local stand-ins for the services that Relay talks to, and the scenario runner."""
