"""Checking files: config, runner, cache and baselines."""
