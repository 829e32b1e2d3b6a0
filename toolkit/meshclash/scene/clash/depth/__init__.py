"""The depth search: the largest ball that fits inside two parts. Start with `search.py`."""
