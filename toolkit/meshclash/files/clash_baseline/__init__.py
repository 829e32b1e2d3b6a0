"""Clash baselines: the clashes that a team has accepted, so that only new or worse ones fail."""
