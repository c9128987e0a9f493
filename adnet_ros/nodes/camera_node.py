"""camera_node: plays a video, a folder, a bag, a camera or the built-in scene as images."""

import time
from collections.abc import Iterator

from builtin_interfaces.msg import Time
from rclpy.clock import Clock as RosClock
from rclpy.clock import ClockType
from rclpy.duration import Duration
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from adnet_ros.io.bags import BagSource
from adnet_ros.io.frames import Frame
from adnet_ros.io.scene import SceneSource
from adnet_ros.io.sources import open_source
from adnet_ros.io.stamps import SECOND
from adnet_ros.nodes.context import forward_logs
from adnet_ros.nodes.conversions import image_message
from adnet_ros.nodes.parameters import Parameters
from adnet_ros.nodes.settings import CameraNodeSettings

TICK_SECONDS = 0.01  # also the step of /clock
DISCOVERY_SECONDS = 0.5  # a subscriber that we can see may not see us yet


class CameraNode(Node):
    def __init__(self) -> None:
        super().__init__("camera_node", automatically_declare_parameters_from_overrides=True)
        forward_logs(self)
        self.finished = False
        self._settings = settings = Parameters(self, CameraNodeSettings).read()
        name = str(settings.source)
        self._source = open_source(name, settings.topic or None) if name else SceneSource()
        self._is_bag = isinstance(self._source, BagSource)
        self._images = self.create_publisher(Image, "image", 5)
        has_clock = self._is_bag and settings.publish_clock
        self._sim_clock = self.create_publisher(Clock, "/clock", 10) if has_clock else None
        self._steps = self._play()
        steady = RosClock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(0.001, self._step, clock=steady)

    def _step(self) -> None:
        self.finished = next(self._steps, True) is True

    def _play(self) -> Iterator[None]:
        """Yields at least every tick, so that the node stays responsive while it waits."""
        settings = self._settings
        while self._images.get_subscription_count() < settings.wait_for_subscribers:
            time.sleep(TICK_SECONDS)
            yield None
        time.sleep(DISCOVERY_SECONDS if settings.wait_for_subscribers else 0)
        self.get_logger().info(f"Playing: {self._source.name}.")
        yield from self._play_once()
        while settings.loop:
            time.sleep(1 / self._source.rate / settings.speed)
            yield from self._play_once()
        self._images.wait_for_all_acked(Duration(seconds=1))

    def _play_once(self) -> Iterator[None]:
        settings, first, began, ros_began = self._settings, None, 0, 0
        for frame in self._source.frames(settings.start, settings.end or None):
            if first is None:
                first, began = frame.received, time.monotonic_ns()
                ros_began = self.get_clock().now().nanoseconds
            due = round((frame.received - first) / settings.speed)
            message = image_message(frame.image, self._header(frame, ros_began + due))
            while not self._source.is_live and (wait := began + due - time.monotonic_ns()) > 0:
                self._publish_clock(frame.received - round(wait * settings.speed))
                time.sleep(min(wait / SECOND, TICK_SECONDS))
                yield None
            self._publish_clock(frame.received)
            self._images.publish(message)
            yield None

    def _header(self, frame: Frame, now: int) -> Header:
        if self._is_bag:
            return Header(stamp=_time(frame.stamp), frame_id=frame.frame_id)
        return Header(stamp=_time(now), frame_id=self._settings.frame_id)

    def _publish_clock(self, stamp: int) -> None:
        if self._sim_clock:
            self._sim_clock.publish(Clock(clock=_time(stamp)))


def _time(stamp: int) -> Time:
    return Time(sec=stamp // SECOND, nanosec=stamp % SECOND)
