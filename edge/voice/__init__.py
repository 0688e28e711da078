"""Telling voices apart in one channel, offline."""
