"""Follows a layout: blanks out all of a text but its fields, and accounts for every line."""
