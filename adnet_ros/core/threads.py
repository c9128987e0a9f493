"""Capping the threads of NumPy's BLAS during our own work, and only then."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController


class BlasLimit:
    """threadpoolctl's own `limit` describes every library on each call, which is slow."""

    def __init__(self, threads: int) -> None:
        self._libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        self._threads = threads

    @contextmanager
    def __call__(self) -> Iterator[None]:
        others = [(each, n) for each in self._libraries if (n := each.num_threads) != self._threads]
        for library, _ in others:
            library.set_num_threads(self._threads)
        try:
            yield
        finally:
            for library, count in others:
                library.set_num_threads(count)
