"""Trains the default method's network. Only `model` and `fitting` need PyTorch."""
