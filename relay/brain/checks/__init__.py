"""What code checks of the model's words, before they are sent or written."""
