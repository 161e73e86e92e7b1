"""The brain's tools, a file per family, and the one path that every call takes."""
