"""Checking many files: finding them, caching their results, and the workers that check them."""
