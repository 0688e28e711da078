"""Cameras, video files, and the processes that read them."""
