"""Running nodes as processes of their own, as the demos and the benchmarks do."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from rclpy.node import Node

from adnet_ros.core.errors import InputError
from adnet_ros.nodes.context import ros_context

START_SECONDS = 60


def node_command(
    name: str, arguments: Sequence[str], parameters: Mapping[str, object]
) -> list[str]:
    command = [sys.executable, "-m", "adnet_ros.nodes", name, "--ros-args", *arguments]
    for key, value in parameters.items():
        command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
    return command


@contextmanager
def _running(command: list[str]) -> Iterator["subprocess.Popen[bytes]"]:
    # In a group of its own, so that Ctrl-C reaches it once, through us.
    process = subprocess.Popen(command, start_new_session=True)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()


@dataclass(frozen=True)
class NodeGroup:
    node: Node  # ours, in their namespace
    processes: dict[str, "subprocess.Popen[bytes]"]

    def check(self, may_finish: str = "") -> None:
        for name, process in self.processes.items():
            if process.poll() is not None and (process.returncode or name != may_finish):
                raise InputError(f"{name} has stopped; its log is above.")


@contextmanager
def node_group(nodes: Mapping[str, Mapping[str, object]]) -> Iterator[NodeGroup]:
    """These nodes with these parameters, in a namespace of their own and on this machine only."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    namespace = f"/adnet_demo_{os.getpid()}"
    arguments = ["-r", f"__ns:={namespace}", "-r", "/diagnostics:=diagnostics"]
    with ExitStack() as stack:
        processes = {
            name: stack.enter_context(_running(node_command(name, arguments, parameters)))
            for name, parameters in nodes.items()
        }
        stack.enter_context(ros_context([]))  # after they start, or they would inherit its profile
        yield NodeGroup(Node("driver", namespace=namespace), processes)
