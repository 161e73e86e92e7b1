"""The words that every package shares, and the little plumbing that they all need."""
