"""Starting rclpy with what the nodes need from the environment."""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.timer import Timer

from adnet_ros.core.errors import InputError

PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
OTHER_TRANSPORT_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")


def shared_memory_profile() -> Path | None:
    prefixes = os.environ["AMENT_PREFIX_PATH"].split(os.pathsep)
    paths = (Path(prefix, "share/adnet_ros/config/fastdds_shm.xml") for prefix in prefixes)
    return next((path for path in paths if path.exists()), None)


@contextmanager
def ros_context(arguments: list[str], sends_images: bool = True) -> Iterator[None]:
    os.environ.setdefault("AMENT_PREFIX_PATH", sys.prefix)  # where pip puts ROS
    # Fast DDS's default shared-memory segment is smaller than a frame. A user's own set-up stays.
    has_own = Path("DEFAULT_FASTRTPS_PROFILES.xml").exists() or any(
        os.environ.get(name) for name in (PROFILE_VARIABLE, *OTHER_TRANSPORT_VARIABLES)
    )
    if sends_images and not has_own and (profile := shared_memory_profile()):
        os.environ[PROFILE_VARIABLE] = str(profile)
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except Exception as error:  # rclpy's errors for bad arguments are private classes
        raise InputError(
            f"Cannot use the ROS arguments. In a list, write every number the same way. ({error})"
        ) from None
    try:
        yield
    finally:
        rclpy.try_shutdown()


def spin(node: Node, is_done: Callable[[], bool]) -> None:
    executor = rclpy.get_global_executor()
    executor.add_node(node)
    while not is_done():
        try:
            executor.spin_once(timeout_sec=0.1)
        except rclpy_implementation.RCLError as error:
            # rclpy raises this when a client asks, by id, for a transition that is not open.
            node.get_logger().error(str(error), throttle_duration_sec=1.0)


def spin_for(node: Node, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        rclpy.spin_once(node, timeout_sec=left)


def steady_timer(node: Node, seconds: float, callback: Callable[[], None]) -> Timer:
    """It runs while sim time stands still, too."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class _RosLog(logging.Handler):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy fixes a severity for each calling line.
        if record.levelno >= logging.WARNING:
            self._logger.warning(record.getMessage())
        else:
            self._logger.info(record.getMessage())


def forward_logs(node: Node) -> None:
    """The library's log lines become the node's."""
    log = logging.getLogger("adnet_ros")
    log.handlers, log.propagate = [_RosLog(node)], False
    log.setLevel(logging.INFO)
