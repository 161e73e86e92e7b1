"""What wakes the brain, and what code answers alone."""
