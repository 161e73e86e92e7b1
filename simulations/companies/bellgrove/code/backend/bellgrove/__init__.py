"""Bellgrove's backend."""
