from files.boxes import boxes
from files.reading import read, refusal

__all__ = ["boxes", "read", "refusal"]
