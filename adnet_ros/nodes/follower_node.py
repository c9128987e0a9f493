"""follower_node: a target's pose in, velocity commands out."""

import time
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from rclpy.duration import Duration
from std_msgs.msg import UInt32
from std_srvs.srv import SetBool

from adnet_ros.core.errors import InputError
from adnet_ros.following.pursuit import STOP_BURST, Pursuit
from adnet_ros.io.stamps import SECOND, stamp_of
from adnet_ros.nodes.context import steady_timer
from adnet_ros.nodes.conversions import type_name
from adnet_ros.nodes.diagnostics import Health
from adnet_ros.nodes.managed import ManagedNode
from adnet_ros.nodes.settings import FollowerNodeSettings
from adnet_ros.nodes.topic_input import TopicInput, other_types

COMMAND_SECONDS = 1 / 30
COMMANDS = "cmd_vel_follow"


class FollowerNode(ManagedNode[FollowerNodeSettings]):
    live_parameters = ("distance", "max_speed")

    def __init__(self) -> None:
        super().__init__("follower_node", FollowerNodeSettings)
        self._pursuit = Pursuit(FollowerNodeSettings(), self._on_disarm)
        self._commands: Any = None
        self._problem, self._drops, self._last_stamp = "", 0, 0
        self.create_service(SetBool, "~/enable", self._on_enable)
        steady_timer(self, COMMAND_SECONDS, self._drive)
        steady_timer(self, 1.0, self._check_readers)
        self.autostart()

    def set_up(self, settings: FollowerNodeSettings) -> None:
        self._commands = self.output(TwistStamped if settings.stamped else Twist, COMMANDS)
        if not settings.camera_mount:
            self.get_logger().warning("camera_mount is not set, so following cannot be enabled.")

    def tear_down(self) -> None:
        if self._commands:
            self.destroy_lifecycle_publisher(self._commands)
        self._commands = None

    def resume(self, settings: FollowerNodeSettings) -> None:
        self._pursuit = Pursuit(settings, self._on_disarm)
        self._poses = self.input(TopicInput(self, PoseStamped, "target_pose", self._on_pose))
        self.input(TopicInput(self, UInt32, "target_id", lambda _: self._pursuit.change_target()))

    def pause(self) -> None:
        """Also on the way out, when no timer will run again."""
        self._pursuit.disarm()
        if self._pursuit.is_driving:
            for _ in range(STOP_BURST):
                self._publish(0.0, 0.0)
            self._commands.wait_for_all_acked(Duration(seconds=0.3))

    def health(self) -> Health:
        pursuit = self._pursuit
        state = "following" if pursuit.is_driving else "waiting" if pursuit.is_armed else "disabled"
        return Health(state, self._drops + self._poses.missed, self._problem)

    def _on_enable(self, request: Any, response: Any) -> Any:
        try:
            if not request.data:
                self._pursuit.disarm()
            elif self.is_active:
                self._pursuit.arm(time.monotonic())
            else:
                raise InputError("The node is not active.")
        except InputError as error:
            response.message = str(error)
            self.get_logger().warning(f"Not enabled. {error}")
        else:
            response.success, self._problem = True, ""
            response.message = "Following is " + ("enabled." if request.data else "disabled.")
            self.get_logger().info(response.message)
        return response

    def _on_disarm(self, reason: str) -> None:
        self._problem = f"Disarmed. {reason} Call {self.resolve_service_name('~/enable')} to go on."
        self.get_logger().warning(self._problem)

    def _on_pose(self, message: PoseStamped) -> None:
        assert self.settings
        position, stamp = message.pose.position, stamp_of(message.header.stamp)
        place = np.array([position.x, position.y, position.z])
        age = (self.get_clock().now().nanoseconds - stamp) / SECOND
        is_repeat, self._last_stamp = stamp == self._last_stamp, stamp
        if self._poses.is_new_stream:
            self._pursuit.change_target()
        if abs(age) > self.settings.max_pose_age:
            self._ignore(
                f"A pose is stamped {age:.2f} s ago, which is past max_pose_age. "
                "Check the camera's stamps, the hosts' clocks and use_sim_time."
            )
        elif is_repeat:
            self._ignore("A pose repeats the last one's stamp. Has the camera frozen?")
        elif not (np.isfinite(place).all() and place[2] > 0):
            self._ignore("A pose is not in front of the camera. It must be in the optical frame.")
        else:
            self._pursuit.see(place, time.monotonic() - self._poses.waited)
            self.diagnostics.count(message.header)

    def _ignore(self, reason: str) -> None:
        self._drops += 1
        self.warn_now_and_then(f"Ignoring poses. {reason}")

    def _drive(self) -> None:
        if self.settings and self.is_active:
            self._pursuit.settings = self.settings
            if command := self._pursuit.command(time.monotonic()):
                self._publish(*command)

    def _publish(self, speed: float, turn_rate: float) -> None:
        assert self.settings
        message = TwistStamped()
        message.header.stamp = self.get_clock().now().to_msg()
        message.header.frame_id = self.settings.base_frame
        message.twist.linear.x, message.twist.angular.z = speed, turn_rate
        self._commands.publish(message if self.settings.stamped else message.twist)

    def _check_readers(self) -> None:
        if self._commands:
            topic, kind = self._commands.topic_name, self._commands.msg_type
            if others := other_types(self.get_subscriptions_info_by_topic(topic), kind):
                self.warn_now_and_then(
                    f"{topic} is read as {others}, but we send {type_name(kind)}. "
                    f"Set stamped:={str(kind is Twist).lower()}."
                )
