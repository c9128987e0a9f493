"""What the lifecycle nodes share: parameters, autostart, and an image input while active."""

from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from adnet_ros.core.errors import InputError
from adnet_ros.nodes.context import forward_logs
from adnet_ros.nodes.image_input import ImageInput
from adnet_ros.nodes.parameters import Parameters
from adnet_ros.nodes.settings import ImageInputSettings

Given = TypeVar("Given", bound=ImageInputSettings)


class ManagedImageNode(LifecycleNode, Generic[Given]):
    live_parameters: tuple[str, ...] = ()  # those that may change once configured

    def __init__(self, name: str, model: type[Given]) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        forward_logs(self)
        self._model, self.parameters = model, Parameters(self, model)
        self.settings: Given | None = None
        self.images: ImageInput | None = None
        self.add_on_set_parameters_callback(self._check_changes)

    def autostart(self) -> None:
        wanted = self.get_parameter("autostart").value is not False
        if wanted and self.trigger_configure() == TransitionCallbackReturn.SUCCESS:
            self.trigger_activate()

    def set_up(self, settings: Given) -> None:
        """Load whatever is slow or may fail."""

    def tear_down(self) -> None:
        """Release what `set_up` made."""

    def pause(self) -> None:
        """Forget the frames seen so far: others will have passed by the next activation."""

    def on_image(self, images: ImageInput, message: Any) -> None:
        raise NotImplementedError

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
        self.images = images = ImageInput(
            self, self.settings.image_transport, lambda message: self.on_image(images, message)
        )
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
        if self.images:
            self.images.close()
        self.images = None
        self.pause()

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
