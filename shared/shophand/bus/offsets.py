"""Which offset of a partition is safe to commit while messages finish out of order."""


class Offsets:
    def __init__(self) -> None:
        self._unfinished: dict[int, None] = {}  # Taken in rising order, so the first is the lowest.
        self._next = -1

    def take(self, offset: int) -> bool:
        """False for an offset that is already running or done here, as after a rebalance."""
        if offset < self._next:
            return False
        self._unfinished[offset] = None
        self._next = offset + 1
        return True

    def finish(self, offset: int) -> None:
        del self._unfinished[offset]

    @property
    def oldest(self) -> int | None:
        """The lowest unfinished one."""
        return next(iter(self._unfinished), None)

    @property
    def safe(self) -> int | None:
        """Everything below this is finished. None until a message has been taken."""
        return next(iter(self._unfinished), self._next if self._next >= 0 else None)
