"""Sound on its way in: array presets, ALSA capture, files and channel checks."""
