"""One model loop per event, its desk and tools, and the checks on what it says and does."""
