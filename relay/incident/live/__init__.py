"""What code does while an incident is live: its status, its pace, who must hear, and the ladder."""
