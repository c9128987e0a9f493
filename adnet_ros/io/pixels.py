"""Turning image files and ROS image messages into the BGR or grey uint8 that trackers take."""

import io
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import PIL.Image
from rosbags.image import ImageError, image_to_cvimage
from rosbags.image.image import Format, convert_color, to_cvtype

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.core.images import MAX_SIDE, check_size

DEPTH_HEADER_BYTES = 12  # compressedDepth puts these before its PNG
RANGE_RATE = 0.05  # how much of one frame's range the stretch takes on
RANGE_SAMPLES = 64  # pixels along the longer side that the range is judged from


class PixelDecoder:
    """One for each stream: it remembers the range of a camera with more than 8 bits."""

    def __init__(self) -> None:
        self._grey_range: Array | None = None
        self._colour_bits = 8

    def message(self, message: Any) -> Array:
        """A sensor_msgs Image or CompressedImage, from rclpy or from a bag."""
        data = np.frombuffer(message.data, np.uint8)
        if not hasattr(message, "format"):
            return self._to_8_bits(raw_pixels(message, data))
        return self.file(data[DEPTH_HEADER_BYTES:] if "compressedDepth" in message.format else data)

    def file(self, data: Array) -> Array:
        """The bytes of a JPEG, a PNG or the like. Its content decides how it is decoded."""
        return self._to_8_bits(file_pixels(data))

    def _to_8_bits(self, image: Array) -> Array:
        if image.dtype == np.uint8:
            return image
        spacing = max(1, max(image.shape) // RANGE_SAMPLES)
        samples = image[::spacing, ::spacing]
        if image.ndim == 3 and image.dtype == np.uint16:
            # A plain shift keeps colours as they are, whether 10, 12 or 16 bits are in use.
            self._colour_bits = max(self._colour_bits, int(samples.max()).bit_length())
            return (image >> (self._colour_bits - 8)).clip(max=255).astype(np.uint8)
        low, high = self._follow_range(samples[np.isfinite(samples)])
        above = np.fmax(image - np.float32(low), 0, dtype=np.float32)
        gain = 255 / max(high - low, 1e-6)
        return cv2.convertScaleAbs(np.minimum(above, high - low, out=above), alpha=gain)

    def _follow_range(self, samples: Array) -> Array:
        """The range drifts after the picture's, and jumps only when most pixels have left it."""
        seen = np.percentile(samples, [0.5, 99.5]) if samples.size else np.zeros(2)
        kept = self._grey_range
        if kept is None or 2 * ((samples < kept[0]) | (samples > kept[1])).sum() > samples.size:
            kept = seen
        width = max(np.ptp(kept), 1e-3 * np.ptp(seen))
        self._grey_range = kept + RANGE_RATE * (seen - kept).clip(-width, width)
        return self._grey_range


def file_pixels(data: Array) -> Array:
    """BGR or grey, at the picture's own depth."""
    try:
        check_size(*PIL.Image.open(io.BytesIO(data.data)).size)
    except PIL.Image.DecompressionBombError:
        raise InputError(f"The image is far past {MAX_SIDE} pixels a side.") from None
    except OSError:
        raise InputError("The data is not a JPEG, a PNG or another known picture.") from None
    image = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    if image is None:
        raise InputError("The picture's data is damaged or cut short.")
    return image


def raw_pixels(message: Any, data: Array) -> Array:
    """BGR or grey, at the message's own depth."""
    width, height, encoding = message.width, message.height, message.encoding
    check_size(width, height)
    try:
        bits, layout, _, channels = to_cvtype(encoding)
    except ImageError:
        raise InputError(
            f"The image encoding {encoding!r} is unknown; publish bgr8, rgb8, mono8 or another "
            "encoding from sensor_msgs."
        ) from None
    row_bytes, rows, step = width * channels * bits // 8, height, message.step
    if layout in (Format.YUV_NV12, Format.YUV_NV21):
        rows = height * 3 // 2  # the colour plane follows the grey one
        step = width if 2 * step == 3 * width and len(data) == width * rows else step
    if step < row_bytes or len(data) < step * rows:
        raise InputError(
            f"A {width}x{height} {encoding} image needs {rows} rows of {row_bytes} bytes or more; "
            f"this one has step {step} and {len(data)} bytes."
        )
    unpadded = np.ascontiguousarray(data[: step * rows].reshape(rows, step)[:, :row_bytes])
    plain: Any = SimpleNamespace(
        width=width,
        height=rows,
        encoding=encoding,
        is_bigendian=message.is_bigendian,
        data=unpadded,
    )
    image = image_to_cvimage(plain)
    if layout == Format.GENERIC and channels in (3, 4):
        return np.ascontiguousarray(image[..., :3])
    if layout in (Format.GENERIC, Format.GRAY) and channels == 1:
        return image
    try:
        return convert_color(image, encoding, f"bgr{16 if bits == 16 else 8}")
    except (ImageError, cv2.error):
        raise InputError(f"A {width}x{height} {encoding} image cannot be made BGR.") from None
