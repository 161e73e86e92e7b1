"""Asking a model: what is said to it, a file per provider, and prices."""
