from files.conftest import read, refusal

__all__ = ["read", "refusal"]
