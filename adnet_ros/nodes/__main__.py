"""Runs a node until Ctrl-C or SIGTERM, and then exits with status 0."""

import importlib
import signal
import sys
import threading

from adnet_ros.core.errors import InputError, needs_extra
from adnet_ros.nodes import NODES

IMAGE_SENDERS = ("camera_node", "overlay_node")  # a large segment would only cost the others memory


def main(name: str, arguments: list[str]) -> None:
    # A flag, set before the slow imports, so that no signal lands half-way through anything.
    # rclpy's own handler races with spinning.
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    try:
        with needs_extra("ros"):
            import cv2

            from adnet_ros.nodes.context import ros_context, spin

            node_class = getattr(
                importlib.import_module(f"adnet_ros.nodes.{name}"), name.title().replace("_", "")
            )
        cv2.setNumThreads(1)
        with ros_context(arguments, sends_images=name in IMAGE_SENDERS):
            node = node_class()
            spin(node, lambda: stop.is_set() or getattr(node, "finished", False))
            node.destroy_node()
    except InputError as error:
        sys.exit(f"{name}: {error}")
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in NODES:
        sys.exit(f"Name a node: {', '.join(NODES)}.")
    main(sys.argv[1], sys.argv[1:])
