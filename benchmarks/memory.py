"""The most memory that this process holds during a block, on any system."""

import threading
from typing import Self

import psutil

_SAMPLE_SECONDS = 0.02


class PeakMemory:
    def __enter__(self) -> Self:
        self.megabytes, self._done = 0.0, threading.Event()
        self._sampler = threading.Thread(target=self._sample)
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._sampler.join()

    def _sample(self) -> None:
        process = psutil.Process()
        while True:
            self.megabytes = max(self.megabytes, process.memory_info().rss / 1e6)
            if self._done.wait(_SAMPLE_SECONDS):
                return
