"""Models, their feed, the training loop, prediction and scoring. Runs without Java."""
