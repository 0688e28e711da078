"""Labelled recordings made from real turns and voices, in modelled rooms."""
