"""Real nodes in real processes, and a node of our own to talk to them."""

import itertools
import os
import signal
import subprocess
import time

import pytest

rclpy = pytest.importorskip("rclpy")

from builtin_interfaces.msg import Time
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_msgs.msg import Header
from support import stamp_at, wait_until

from adnet_ros.nodes.context import spin_for
from adnet_ros.nodes.processes import node_command

_namespaces = (f"/test_{os.getpid()}_{number}" for number in itertools.count())


def header_at(index):
    seconds, nanoseconds = divmod(stamp_at(index), 10**9)
    return Header(stamp=Time(sec=seconds, nanosec=nanoseconds), frame_id="optical")


class Rig:
    def __init__(self, folder):
        self.folder, self.namespace, self.processes = folder, next(_namespaces), {}
        self.node = rclpy.create_node("rig", namespace=self.namespace)

    def start(self, name, *arguments, **parameters):
        command = node_command(name, [*arguments, "-r", f"__ns:={self.namespace}"], parameters)
        with (self.folder / name).open("w") as log:
            self.processes[name] = subprocess.Popen(command, stdout=log, stderr=log)
        return self.processes[name]

    def log(self, name="tracker_node"):
        return (self.folder / name).read_text()

    def until(self, condition):
        return wait_until(condition, lambda: rclpy.spin_once(self.node, timeout_sec=0.02))

    def wait(self, seconds):
        spin_for(self.node, seconds)

    def repeat(self, action, condition, every=0.05):
        """Discovery takes a moment in each direction, and what is sent meanwhile is lost."""

        def step():
            action()
            due = time.monotonic() + every
            self.until(lambda: condition() or time.monotonic() > due)

        return wait_until(condition, step)

    def listen(self, kind, topic):
        received = []
        self.node.create_subscription(kind, topic, received.append, 200)
        return received

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        future = client.call_async(kind.Request(**fields))
        self.until(future.done)
        self.node.destroy_client(client)
        return future.result()

    def state(self):
        return self.call(GetState, "tracker_node/get_state").current_state.label

    def change(self, label, name="tracker_node"):
        transition = Transition(label=label)
        return self.call(ChangeState, f"{name}/change_state", transition=transition).success

    def set(self, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(
            SetParameters, "tracker_node/set_parameters", parameters=parameters
        ).results[0]

    def close(self):
        """Every test ends with this: each node exits 0 on Ctrl-C, with no traceback."""
        self.node.destroy_node()
        alive = {name: each for name, each in self.processes.items() if each.poll() is None}
        for process in alive.values():
            process.send_signal(signal.SIGINT)
        statuses = {name: process.wait(30) for name, process in alive.items()}
        for name in self.processes:
            assert "Traceback" not in self.log(name) and not statuses.get(name), self.log(name)
