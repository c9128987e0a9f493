"""A subscription that matches its publishers' reliability, and says why nothing arrives."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions

from adnet_ros.core.errors import InputError
from adnet_ros.io.stamps import SECOND
from adnet_ros.nodes.context import steady_timer
from adnet_ros.nodes.conversions import type_name

WATCH_SECONDS = 0.25
OVERRIDABLE = ("history", "depth", "reliability", "durability")


@contextmanager
def checked_qos_overrides(node: Node, topic: str, role: str) -> Iterator[QoSOverridingOptions]:
    """Only the policies that the user set: rclpy would freeze the others at their first value."""
    prefix = f"qos_overrides.{node.resolve_topic_name(topic)}.{role}"
    given = [name for name in OVERRIDABLE if node.has_parameter(f"{prefix}.{name}")]
    try:
        yield QoSOverridingOptions([QoSPolicyKind[name.upper()] for name in given])
    except (RuntimeError, AttributeError, AssertionError) as error:  # as rclpy checks them
        raise InputError(f"Cannot use {prefix}. {error}") from None


def other_types(endpoints: list[Any], kind: type) -> str:
    """The types, other than ours, that the far ends of a topic use."""
    return ", ".join(sorted({each.topic_type for each in endpoints} - {type_name(kind)}))


class TopicInput:
    """While `on_message` runs, `waited` and `is_new_stream` describe its message."""

    def __init__(
        self,
        node: Node,
        kind: type,
        name: str,
        on_message: Callable[[Any], None],
        depth: int = 1,
        may_be_latched: bool = False,
    ) -> None:
        self._node, self._kind, self._name, self._on_message = node, kind, name, on_message
        self._depth, self._may_be_latched = depth, may_be_latched
        self.topic = node.resolve_topic_name(name)
        self.received = self.missed = 0
        self.waited = 0.0  # seconds in the queue
        self.is_new_stream = False  # its publisher has started counting afresh
        self._sequence_number, self._strangers = 0, ""
        self._wanted = self._matching_qos([])
        self._subscription = self._subscribe()
        self._look_around()
        self._watch = steady_timer(node, WATCH_SECONDS, self._look_around)

    def close(self) -> None:
        self._node.destroy_timer(self._watch)
        self._node.destroy_subscription(self._subscription)

    def _subscribe(self) -> Any:
        reliability, durability = self._wanted
        qos = QoSProfile(depth=self._depth, reliability=reliability, durability=durability)
        receive: Any = self._receive  # rclpy's types leave out the form with message info
        with checked_qos_overrides(self._node, self._name, "subscription") as overrides:
            return self._node.create_subscription(
                self._kind, self._name, receive, qos, qos_overriding_options=overrides
            )

    def _receive(self, message: Any, info: dict[str, Any]) -> None:
        number, arrived = info.get("publication_sequence_number") or 0, info["received_timestamp"]
        self.is_new_stream = number < self._sequence_number
        self.missed += max(0, number - self._sequence_number - 1) if self.received else 0
        self.received, self._sequence_number = self.received + 1, number
        self.waited = max(0, time.time_ns() - arrived) / SECOND if arrived else 0
        self._on_message(message)

    def _matching_qos(self, publishers: list[Any]) -> tuple[ReliabilityPolicy, DurabilityPolicy]:
        """Reliable delivery saves large frames, but a best-effort publisher cannot match it."""
        offers = [publisher.qos_profile for publisher in publishers]
        is_reliable = all(each.reliability != ReliabilityPolicy.BEST_EFFORT for each in offers)
        kept = DurabilityPolicy.TRANSIENT_LOCAL
        is_latched = self._may_be_latched and {each.durability for each in offers} == {kept}
        return (
            ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT,
            kept if is_latched else DurabilityPolicy.VOLATILE,
        )

    def _look_around(self) -> None:
        publishers, log = (
            self._node.get_publishers_info_by_topic(self.topic),
            self._node.get_logger(),
        )
        if publishers and (wanted := self._matching_qos(publishers)) != self._wanted:
            self._node.destroy_subscription(self._subscription)
            self._wanted = wanted
            self._subscription = self._subscribe()
            reliability = self._subscription.qos_profile.reliability
            log.info(f"Now reading {self.topic} as {reliability.short_key}.")
        strangers = other_types(publishers, self._kind)
        if strangers and strangers != self._strangers:
            log.error(f"{self.topic} carries {strangers}, but {type_name(self._kind)} is needed.")
        self._strangers = strangers
