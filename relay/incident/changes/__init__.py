"""What changed in production, what is running there, and which commit may have broken it."""
