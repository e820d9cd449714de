"""Results as text, JSON, a live display and pictures."""
