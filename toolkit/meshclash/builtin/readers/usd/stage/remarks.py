"""Notes that may apply to thousands of prims, collected into one for each cause."""


class Remarks:
    def __init__(self) -> None:
        self._places: dict[tuple[str, bool], dict[str, None]] = {}

    def add(self, text: str, place: object, *, lossy: bool = False) -> None:
        """`place` is a prim's path or a layer's name. The path `/` stands for the whole stage."""
        self._places.setdefault((text, lossy), {})[str(place)] = None

    def notes(self) -> list[tuple[str, bool]]:
        """Return each note's text, which names its first place, and whether it is lossy."""
        notes = []
        for (text, lossy), (first, *others) in self._places.items():
            places = f"{first} and {len(others):,} more" if others else first
            notes.append((text if places == "/" else f"{text} ({places})", lossy))
        return notes
