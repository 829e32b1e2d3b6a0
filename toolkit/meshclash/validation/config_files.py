"""The viewers' way to `config/files.py`."""

from meshclash.validation.config.files import Configs, config_from

__all__ = ["Configs", "config_from"]
