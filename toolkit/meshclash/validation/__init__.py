"""Validating models: running rules on a scene, with configs, baselines, a cache and workers."""
