"""What is owed: deadlines, chasing, and the issues of action items."""
