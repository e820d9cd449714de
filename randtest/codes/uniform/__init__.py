"""The codes that bet against uniform samples, in a folder for each family."""
