"""Stamps are whole nanoseconds in memory, and seconds with nine decimals in files."""

from typing import Any

SECOND = 10**9


def stamp_of(time: Any) -> int:
    """A builtin_interfaces Time, from rclpy or from a bag."""
    return int(time.sec) * SECOND + int(time.nanosec)


def format_stamp(stamp: int) -> str:
    return f"{stamp // SECOND}.{stamp % SECOND:09d}"
