"""The arithmetic of capital. Everything is in bits: log2 of a gambler's wealth."""
