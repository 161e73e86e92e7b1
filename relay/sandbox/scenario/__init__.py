"""Scenarios: a company, what its people do and when, and checks on what comes of it. See docs/simulation.md."""
