"""The built-in overlays, one a file."""

OVERLAYS = ()
