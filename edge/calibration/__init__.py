"""Finds how the camera and the array are mounted, from one person who talks from a few spots."""
