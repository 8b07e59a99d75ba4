"""Slowing down the guessing of passwords, and bounding the requests of those who are not signed in."""

import threading
from collections import Counter, OrderedDict
from math import ceil
from time import monotonic

_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 30, 900
_FORGET_SECONDS = 3600
_FREE_TRIES = {"pair": 5, "name": 20, "address": 50}
"""The tightest bound is on one name from one address, so that a stranger cannot so easily lock its owner out."""

_Key = tuple[str, ...]


class Throttle:
    """After a few tries that fail, each further one doubles the wait. It is kept in memory, until an hour passes."""

    def __init__(self) -> None:
        self._failed: OrderedDict[_Key, tuple[int, float]] = OrderedDict()
        self._lock = threading.Lock()

    def attempt(self, name: str, address: str) -> int:
        """The seconds still to wait. If 0, the try counts as failed until `succeeded`, so parallel tries count too."""
        keys, now = _keys(name, address), monotonic()
        with self._lock:
            while self._failed and next(iter(self._failed.values()))[1] < now - _FORGET_SECONDS:
                self._failed.popitem(last=False)
            if (wait := max(self._free_at(key) for key in keys) - now) > 0:
                return ceil(wait)
            for key in keys:
                self._failed[key] = self._failed.pop(key, (0, now))[0] + 1, now
        return 0

    def succeeded(self, name: str, address: str) -> None:
        """Signing in to one's own account does not pay for guesses at the others."""
        pair, *shared = _keys(name, address)
        with self._lock:
            self._failed.pop(pair, None)
            for key in filter(self._failed.__contains__, shared):
                count, last = self._failed[key]
                self._failed[key] = count - 1, last

    def _free_at(self, key: _Key) -> float:
        count, last = self._failed.get(key, (0, 0.0))
        if (over := count - _FREE_TRIES[key[0]]) < 0:
            return float("-inf")
        return last + min(_FIRST_WAIT_SECONDS << over, _LONGEST_WAIT_SECONDS)


def _keys(name: str, address: str) -> list[_Key]:
    name = name[:100].casefold()
    return [("pair", name, address), ("name", name), ("address", address)]


class Quota:
    """Counts each address's requests for a minute, and then starts afresh. It is for one thread."""

    def __init__(self) -> None:
        self._made: Counter[str] = Counter()
        self._ends = float("-inf")

    def attempt(self, address: str, most: int) -> int:
        """The seconds still to wait, or 0."""
        if (now := monotonic()) >= self._ends:
            self._made, self._ends = Counter(), now + 60
        self._made[address] += 1
        return ceil(self._ends - now) if self._made[address] > most else 0
