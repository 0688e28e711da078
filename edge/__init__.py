"""posterboard: who is speaking at a poster, from a microphone array and head poses."""
