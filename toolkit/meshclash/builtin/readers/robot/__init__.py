"""URDF and SRDF, and what the readers of robots share: shapes, packages and assembling a scene."""
