"""A node's health on /diagnostics, once a second."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from adnet_ros.io.stamps import stamp_of
from adnet_ros.nodes.context import steady_timer


@dataclass(frozen=True)
class Health:
    state: str
    drops: int = 0  # inputs that were skipped, lost or refused, since activation
    problem: str = ""
    details: dict[str, object] = field(default_factory=dict)


class Diagnostics:
    def __init__(self, node: Node, health: Callable[[], Health]) -> None:
        self._node, self._health = node, health
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self._since, self._ages = time.monotonic(), list[int]()
        steady_timer(node, 1.0, self._publish)

    def count(self, header: Any) -> None:
        """A result was published for the input with this header."""
        stamp = stamp_of(header.stamp)
        self._ages.append(self._node.get_clock().now().nanoseconds - stamp if stamp else 0)

    def _publish(self) -> None:
        now, health, ages = time.monotonic(), self._health(), self._ages
        values = {
            "state": health.state,
            "rate (Hz)": f"{len(ages) / max(now - self._since, 1e-3):.1f}",
            "latency (ms)": f"{sum(ages) / len(ages) / 1e6:.1f}" if any(ages) else "unknown",
            "drops": health.drops,
            **health.details,
        }
        self._since, self._ages = now, []
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if health.problem else DiagnosticStatus.OK,
            name=self._node.get_fully_qualified_name(),
            message=health.problem or health.state,
            hardware_id="adnet_ros",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
