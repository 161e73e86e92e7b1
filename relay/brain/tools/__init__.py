"""The brain's tools, a file per family."""
