"""The default method: its features, and running its recurrent network."""
