"""Between our arrays and rclpy's messages."""

import array
import importlib
from functools import cache
from typing import Any

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from adnet_ros.core.boxes import Array


@cache
def message_class(name: str) -> Any:
    package, _, kind = name.rpartition("/")
    return getattr(importlib.import_module(package.replace("/", ".")), kind)


def image_message(image: Array, header: Header) -> Image:
    data = array.array("B")  # rclpy would check any other sequence byte by byte
    data.frombytes(np.ascontiguousarray(image).data.cast("B"))
    height, width = image.shape[:2]
    encoding = "mono8" if image.ndim == 2 else "bgr8"
    return Image(
        header=header,
        width=width,
        height=height,
        encoding=encoding,
        step=len(data) // height,
        data=data,
    )
