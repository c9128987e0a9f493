"""Depth images, raw or compressedDepth, as metres (REP 118)."""

import struct
from typing import Any

import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.io.pixels import DEPTH_HEADER_BYTES, file_pixels, raw_pixels

MILLIMETRE = np.float32(0.001)


def depth_in_metres(message: Any) -> Array:
    """Pixels without depth are 0, NaN or infinite."""
    data, is_compressed = np.frombuffer(message.data, np.uint8), hasattr(message, "format")
    encoding = message.format.partition(";")[0].strip() if is_compressed else message.encoding
    if encoding not in ("16UC1", "mono16", "32FC1"):
        raise InputError(f"Depth must be 16UC1 (mm) or 32FC1 (m); this is {encoding!r}.")
    if not is_compressed:
        pixels = raw_pixels(message, data)
        return pixels if encoding == "32FC1" else pixels * MILLIMETRE
    if "rvl" in message.format:
        raise InputError(
            "RVL depth is not read. Set the compressedDepth publisher's format to png."
        )
    pixels = file_pixels(data[DEPTH_HEADER_BYTES:])
    if pixels.dtype != np.uint16 or pixels.ndim != 2:
        raise InputError("A compressedDepth image must hold a 16-bit grey PNG.")
    if encoding != "32FC1":
        return pixels * MILLIMETRE
    _, numerator, offset = struct.unpack("<iff", data[:DEPTH_HEADER_BYTES].tobytes())
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(pixels > 0, np.float32(numerator) / (pixels - np.float32(offset)), 0)
