"""Codes: ways to predict the stream, each a fair bet under the null."""
