"""ROS parameters from a settings model."""

import difflib
from typing import Any, Generic

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from adnet_ros.core.errors import InputError
from adnet_ros.core.settings import S


class Parameters(Generic[S]):
    """The node must be made with `automatically_declare_parameters_from_overrides`."""

    def __init__(self, node: Node, model: type[S]) -> None:
        self._node, self._model = node, model
        given = {name: node.get_parameter(name).value for name in node.get_parameters_by_prefix("")}
        for name, field in model.model_fields.items():
            if name in given:
                node.undeclare_parameter(name)
            allowed = model.range_of(name)
            descriptor = ParameterDescriptor(
                description=field.description or "",
                additional_constraints=f"{allowed[0]:g} to {allowed[1]:g}" if allowed else "",
                dynamic_typing=True,  # so that 10 serves for 10.0; the model checks the rest
            )
            node.declare_parameter(name, None if field.default == () else field.default, descriptor)
        # A parameter file may serve several nodes, so only a near miss counts as a mistake.
        self._misspelt = {
            name: value
            for name, value in given.items()
            if name not in model.model_fields
            and difflib.get_close_matches(name, model.model_fields, cutoff=0.75)
        }
        for name in given.keys() - {*model.model_fields, *self._misspelt, "use_sim_time"}:
            if not name.startswith(("qos_overrides.", "start_type_description_service")):
                node.get_logger().warning(f"Ignoring {name}, which is not a parameter here.")

    def read(self) -> S:
        """The current settings. A misspelt name is refused once: it cannot be unset."""
        values = {
            name: _plain(self._node.get_parameter_or(name)) for name in self._model.model_fields
        }
        misspelt, self._misspelt = self._misspelt, {}
        known = {name: value for name, value in values.items() if value is not None}
        return self._model.checked(known | misspelt, "Parameters")

    def problem_with(self, changes: list[Parameter]) -> str | None:
        ours = [change for change in changes if change.name in self._model.model_fields]
        try:
            values = {change.name: _plain(change) for change in ours if change.value is not None}
            self._model.checked(values, "Refused")
        except InputError as error:
            return str(error)
        return None


def _plain(parameter: Parameter) -> Any:
    value = parameter.value
    return value.tolist() if hasattr(value, "tolist") else value
