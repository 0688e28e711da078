"""From scores to segments, turns and conversations."""
