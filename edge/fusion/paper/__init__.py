"""The gaze paper's features, and running its models."""
