"""Checks that come before any work: an output is writable, new, and no input."""

import itertools
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from adnet_ros.core.errors import InputError


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[str | Path | None], force: bool
) -> None:
    sources = [path for given in inputs if given and (path := Path(given).expanduser()).exists()]
    seen: set[Path] = set()
    for output in filter(None, outputs):
        if output.resolve() in seen:
            raise InputError(f"{output} is named for two outputs.")
        seen.add(output.resolve())
        if output.exists():
            _check_replaceable(output, sources, force)
        else:
            _check_creatable(output)


def _check_replaceable(output: Path, sources: list[Path], force: bool) -> None:
    for source in sources:
        real = source.resolve()
        if output.samefile(source) or real.is_relative_to(output.resolve()):
            raise InputError(f"{output} is an input, or holds one. Choose another output.")
    if output.is_char_device() or output.is_fifo():
        return
    if not force:
        raise InputError(f"{output} exists. Choose another name, or replace it with --force.")
    if not os.access(output, os.W_OK):
        raise InputError(f"Cannot write {output}: permission denied.")


def _check_creatable(output: Path) -> None:
    try:
        tempfile.TemporaryFile(dir=output.parent).close()
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror} ({output.parent}).") from None


def write_whole(path: Path, text: str) -> None:
    """A reader, or a run that resumes, sees the old file or the new one and never half of it."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_text(text, "utf-8")
    partial.replace(path)


def unused_name(path: Path) -> Path:
    """The path itself, or else the first of NAME-2, NAME-3 and so on that is free."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not each.exists())
