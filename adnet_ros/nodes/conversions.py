"""Between our arrays and rclpy's messages."""

import array
import importlib
from functools import cache
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from adnet_ros.core.boxes import Array

PLAIN_ENCODINGS = {"uint8": "mono8", "uint16": "16UC1", "float32": "32FC1"}


@cache
def message_class(name: str) -> Any:
    package, _, kind = name.rpartition("/")
    return getattr(importlib.import_module(package.replace("/", ".")), kind)


def type_name(kind: type) -> str:
    """As in "std_msgs/msg/Header"."""
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


def image_message(image: Array, header: Header) -> Image:
    data = array.array("B")  # rclpy would check any other sequence byte by byte
    data.frombytes(np.ascontiguousarray(image).data.cast("B"))
    height, width = image.shape[:2]
    encoding = "bgr8" if image.ndim == 3 else PLAIN_ENCODINGS[image.dtype.name]
    return Image(
        header=header,
        width=width,
        height=height,
        encoding=encoding,
        step=len(data) // height,
        data=data,
    )


def jpeg_message(image: Array, header: Header) -> CompressedImage:
    data = array.array("B", cv2.imencode(".jpg", image)[1].tobytes())
    encoding = "mono8" if image.ndim == 2 else "bgr8"
    return CompressedImage(
        header=header, format=f"{encoding}; jpeg compressed {encoding}", data=data
    )


IMAGE_MAKERS = {"raw": image_message, "compressed": jpeg_message}  # by transport
