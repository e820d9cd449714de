"""Codes for the claim that samples are independent draws from a stated distribution."""
