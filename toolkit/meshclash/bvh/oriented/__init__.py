"""Oriented boxes, as a second bounding volume for a BVH of long slivers.

An axis-aligned box around a long oblique face is nearly all empty. Where many such faces lie side
by side, as on a cylinder or a cone, all their boxes overlap, and a search for pairs takes quadratic
time. Such a tree also gets an oriented box for each child, as in OBBTree (Gottschalk, Lin and
Manocha 1996). Other trees get none, and pay nothing.

`fitting.py` decides which trees need them and fits them. `boxes.py` has their layout and tests.
"""
