from files.reading import read, refusal

__all__ = ["read", "refusal"]
