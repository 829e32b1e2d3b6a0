"""Top-down construction of a BVH by binned SAH. Start with `parallel.py`."""
