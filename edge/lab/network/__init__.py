"""Trains the default method's network."""
