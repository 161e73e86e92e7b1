"""What is put before the model, and before the asker while the model is away."""
