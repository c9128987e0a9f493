"""What the lifecycle nodes share: parameters, autostart, diagnostics, and inputs while active."""

import math
import re
import time
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from adnet_ros.core.errors import InputError
from adnet_ros.nodes.context import forward_logs
from adnet_ros.nodes.diagnostics import Diagnostics, Health
from adnet_ros.nodes.parameters import Parameters
from adnet_ros.nodes.settings import ManagedSettings
from adnet_ros.nodes.topic_input import TopicInput, checked_qos_overrides

WARNING_SECONDS = 5.0

Given = TypeVar("Given", bound=ManagedSettings)
Input = TypeVar("Input", bound=TopicInput)


class ManagedNode(LifecycleNode, Generic[Given]):
    live_parameters: tuple[str, ...] = ()  # those that may change once configured

    def __init__(self, name: str, model: type[Given]) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        forward_logs(self)
        self._model, self.parameters = model, Parameters(self, model)
        self.settings: Given | None = None
        self.is_active = False
        self._inputs: list[TopicInput] = []
        self.diagnostics = Diagnostics(self, self._health)
        self.add_on_set_parameters_callback(self._check_changes)
        self.add_post_set_parameters_callback(self._apply_changes)
        self._warned_at: dict[str, float] = {}

    def autostart(self) -> None:
        wanted = self.get_parameter("autostart").value is not False
        if wanted and self.trigger_configure() == TransitionCallbackReturn.SUCCESS:
            self.trigger_activate()

    def set_up(self, settings: Given) -> None:
        """Load whatever is slow or may fail."""

    def apply(self, settings: Given) -> None:
        """One of the live parameters was set."""

    def tear_down(self) -> None:
        """Release what `set_up` made."""

    def resume(self, settings: Given) -> None:
        """Open the inputs."""

    def pause(self) -> None:
        """Forget what has been seen: much will have passed by the next activation."""

    def health(self) -> Health:
        """While active."""
        raise NotImplementedError

    def input(self, opened: Input) -> Input:
        """Kept open until the node is no longer active."""
        self._inputs.append(opened)
        return opened

    def output(self, kind: type, name: str, qos: Any = 10) -> Any:
        with checked_qos_overrides(self, name, "publisher") as overrides:
            return self.create_lifecycle_publisher(
                kind, name, qos, qos_overriding_options=overrides
            )

    def warn_now_and_then(self, text: str) -> None:
        """Throttled for each kind of text, so that one complaint does not hide another."""
        kind, now = re.sub(r"[\d.-]+|'.*'", "", text), time.monotonic()
        if now - self._warned_at.get(kind, -math.inf) > WARNING_SECONDS:
            self._warned_at[kind] = now
            self.get_logger().warning(text)

    def destroy_node(self) -> None:
        self._stop_input()
        super().destroy_node()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            settings = self.parameters.read()
            self.set_up(settings)
        except InputError as error:
            self.get_logger().error(
                f"{error} The node stays unconfigured: correct this, then configure and activate."
            )
            return TransitionCallbackReturn.FAILURE
        self.settings = settings
        return super().on_configure(state)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self.settings
        try:
            self.resume(self.settings)
        except InputError as error:
            self.get_logger().error(f"{error} The node stays inactive.")
            self._stop_input()
            return TransitionCallbackReturn.FAILURE
        self.is_active = True
        return super().on_activate(state)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._stop_input()
        return super().on_deactivate(state)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._release()
        return super().on_cleanup(state)

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._release()
        return super().on_shutdown(state)

    def on_error(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.get_logger().error(f"An unexpected error ended a transition from {state.label}.")
        self._release()
        return super().on_error(state)

    def _stop_input(self) -> None:
        if self.is_active:
            self.pause()
        self.is_active = False
        while self._inputs:
            self._inputs.pop().close()

    def _health(self) -> Health:
        if self.is_active:
            return self.health()
        state = "inactive" if self.settings else "unconfigured"
        return Health(state, problem=f"The node is {state}.")

    def _release(self) -> None:
        self._stop_input()
        self.tear_down()
        self.settings = None

    def _check_changes(self, changes: list[Parameter]) -> SetParametersResult:
        problem = self.parameters.problem_with(changes)
        fixed = self._model.model_fields.keys() - self.live_parameters if self.settings else ()
        for change in changes:
            if change.name in fixed:
                problem = problem or f"{change.name} can change only while unconfigured."
        return SetParametersResult(successful=problem is None, reason=problem or "")

    def _apply_changes(self, changes: list[Parameter]) -> None:
        if self.settings and any(change.name in self.live_parameters for change in changes):
            self.settings = self.parameters.read()
            self.apply(self.settings)
