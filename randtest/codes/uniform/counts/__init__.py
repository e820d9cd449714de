"""Codes that count symbols, weights or gaps, and bet on those that come too often."""
