"""The text files that people bring and take away."""
