"""Simulation and training. Nothing that runs on the box imports this."""
