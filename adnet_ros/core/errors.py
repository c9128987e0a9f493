"""The error that commands and nodes show to the user without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """An unusable box, image, file or setting. The message names the cause."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around imports of optional packages: say what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs {error.name}, which is not installed. "
            f"In the adnet_ros folder, run: pip install '.[{extra}]'"
        ) from None
