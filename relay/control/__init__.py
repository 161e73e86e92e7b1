"""What code decides about people and surfaces, with no model: routing, sending, approvals, budgets, commands."""
