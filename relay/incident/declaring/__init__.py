"""Declaring an incident, and setting it up with no model."""
