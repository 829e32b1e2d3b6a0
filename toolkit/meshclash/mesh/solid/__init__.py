"""The solid that a messy mesh stands for. Start with `solid.py`."""
