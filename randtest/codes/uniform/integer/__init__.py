"""Codes that search for a sum of words that keeps to part of its range."""
