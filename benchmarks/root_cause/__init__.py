"""Does Relay name the commit behind an alert? See "Root causes" in docs/benchmarks.md."""
