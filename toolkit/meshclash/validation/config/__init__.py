"""Which rules run on which files and parts: config files, their schema and the profiles."""

from meshclash.validation.config.policy import Change, Config, Layer, Policy

__all__ = ["Change", "Config", "Layer", "Policy"]
