"""Text tables of numbers, as data sets, people and spreadsheets write them."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from adnet_ros.core.errors import InputError

MAX_BYTES = 256 * 2**20
MIN_HEADER_NAMES = 4  # a line with fewer is a title or a row of units
NOT_A_NUMBER = ("", "nan", "-nan", "na", "n/a", "#n/a")

_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]  # in lower case; empty without one
    rows: list[list[str]]
    lines: list[int]  # each row's line number
    has_decimal_commas: bool

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def width(self, row: int) -> int:
        """Without the empty fields at its end."""
        return max(at for at, field in enumerate(self.rows[row], 1) if field)

    def number(self, row: int, column: int) -> float:
        fields = self.rows[row]
        if column >= len(fields):
            raise self.error(
                row, f"there are {len(fields)} values; {column + 1} or more are needed."
            )
        text = fields[column]
        if _MAYBE_THOUSANDS.fullmatch(text) and not self.has_decimal_commas:
            raise self.error(
                row, f"{text} could be thousands or decimals. Write it without the comma."
            )
        value = _parse(text)
        if value is None:
            raise self.error(row, f"{text!r} is not a number.")
        return value


def _parse(text: str) -> float | None:
    if text.lower() in NOT_A_NUMBER:
        return float("nan")
    try:
        return float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        return None


def _split(line: str) -> list[str]:
    delimiter = next((mark for mark in ";\t|," if mark in line), " ")
    fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [field.strip() for field in fields]


def read_table(path: Path) -> Table:
    """Skips blank lines and columns, comments and titles."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB.")
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    header: list[str] = []
    rows: list[list[str]] = []
    lines: list[int] = []
    for number, line in enumerate(text.splitlines(), 1):
        is_comment = line.lstrip().startswith("# ") or line.strip() == "#"
        try:
            fields = _split(line.strip(" ").removeprefix("# "))
        except csv.Error as error:
            raise InputError(f"{path}, line {number}: {error}.") from None
        filled = [field for field in fields if field]
        if not filled or (rows and is_comment):
            continue
        if rows or (
            not is_comment and sum(_parse(f) is not None for f in filled) * 2 > len(filled)
        ):
            rows.append(fields)
            lines.append(number)
        elif len(set(filled)) >= MIN_HEADER_NAMES:
            header = [field.lower().lstrip("#") for field in fields]
    used = sorted({at for fields in (header, *rows) for at, field in enumerate(fields) if field})
    header, *rows = ([fields[at] for at in used if at < len(fields)] for fields in (header, *rows))
    has_decimal_commas = any(
        _DECIMAL_COMMA.fullmatch(field) and not _MAYBE_THOUSANDS.fullmatch(field)
        for fields in rows
        for field in fields
    )
    return Table(path, header, rows, lines, has_decimal_commas)
