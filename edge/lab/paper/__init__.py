"""Trains the gaze paper's methods."""
