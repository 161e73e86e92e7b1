"""What may happen: audiences, permits, approvals, budgets, switches and redaction."""
