"""Turns fields into values. Each format has a parser."""
