"""The search for the largest ball that two parts leave room for. Start with `search.py`."""
