"""Codes that bet on words or stretches that come again, or that never do."""
