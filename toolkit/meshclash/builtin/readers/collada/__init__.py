"""COLLADA (DAE), versions 1.4 and 1.5."""
