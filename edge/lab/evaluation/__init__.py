"""Scoring methods against references, and the papers' tables."""
