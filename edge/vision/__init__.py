"""Heads: where people stand and what they face."""
