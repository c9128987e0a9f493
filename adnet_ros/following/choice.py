"""Which of several targets is the one to locate."""

from collections.abc import Collection


class TargetChoice:
    """It never moves on to a target that was there already, whatever became of its own."""

    def __init__(self) -> None:
        self.id: int | None = None
        self._highest_seen = 0  # a tracker's ids only rise

    def update(self, ids: Collection[int], wanted: int) -> bool:
        """`wanted` is an id, or 0 for the first that is started. Is the choice a new one?"""
        before = self.id
        if wanted:
            self.id = wanted if wanted in ids else None
        elif self.id not in ids:
            self.id = min((each for each in ids if each > self._highest_seen), default=None)
        self._highest_seen = max([self._highest_seen, *ids])
        return self.id not in (None, before)
