"""camera_node: plays a video, a folder, a bag, a camera or the built-in scene as images."""

import time
from collections.abc import Iterator

from builtin_interfaces.msg import Time
from rclpy.duration import Duration
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header

from adnet_ros.io.bags import BagSource
from adnet_ros.io.frames import Frame
from adnet_ros.io.scene import SceneSource
from adnet_ros.io.sources import open_source
from adnet_ros.io.stamps import SECOND
from adnet_ros.nodes.context import forward_logs, steady_timer
from adnet_ros.nodes.conversions import IMAGE_MAKERS
from adnet_ros.nodes.image_input import transported
from adnet_ros.nodes.parameters import Parameters
from adnet_ros.nodes.settings import CameraNodeSettings

TICK_SECONDS = 0.01  # also the step of /clock
REPEAT_SECONDS = 0.2


class CameraNode(Node):
    def __init__(self) -> None:
        super().__init__("camera_node", automatically_declare_parameters_from_overrides=True)
        forward_logs(self)
        self.finished = False
        self._settings = settings = Parameters(self, CameraNodeSettings).read()
        name = str(settings.source)
        self._source = open_source(name, settings.topic or None) if name else SceneSource()
        self._is_bag = isinstance(self._source, BagSource)
        self._images = self.create_publisher(
            *transported(self, "image", settings.image_transport), 5
        )
        self._message_of = IMAGE_MAKERS[settings.image_transport]
        has_clock = self._is_bag and settings.publish_clock
        self._sim_clock = self.create_publisher(Clock, "/clock", 10) if has_clock else None
        self._steps = self._play()
        steady_timer(self, 0.001, self._step)

    def _step(self) -> None:
        self.finished = next(self._steps, True) is True

    def _play(self) -> Iterator[None]:
        """Yields at least every tick, so that the node stays responsive while it waits."""
        self.get_logger().info(f"Playing: {self._source.name}.")
        yield from self._play_once(hold=self._settings.wait_for_subscribers > 0)
        while self._settings.loop:
            time.sleep(1 / self._source.rate / self._settings.speed)
            yield from self._play_once(hold=False)
        self._images.wait_for_all_acked(Duration(seconds=1))

    def _play_once(self, hold: bool) -> Iterator[None]:
        settings = self._settings
        frames = self._source.frames(settings.start, settings.end or None)
        first = next(frames)
        self._publish_clock(first.received)
        message = self._message_of(
            first.image, self._header(first, self.get_clock().now().nanoseconds)
        )
        self._images.publish(message)
        if hold:
            yield from self._repeat_until_heard(message)
        began, ros_began = time.monotonic_ns(), self.get_clock().now().nanoseconds
        for frame in frames:
            due = round((frame.received - first.received) / settings.speed)
            message = self._message_of(frame.image, self._header(frame, ros_began + due))
            while not self._source.is_live and (wait := began + due - time.monotonic_ns()) > 0:
                self._publish_clock(frame.received - round(wait * settings.speed))
                time.sleep(min(wait / SECOND, TICK_SECONDS))
                yield None
            self._publish_clock(frame.received)
            self._images.publish(message)
            yield None

    def _repeat_until_heard(self, message: object) -> Iterator[None]:
        """A subscriber that we can see may not see us for seconds, so it must acknowledge too."""
        heard = False
        while not heard:
            are_here = self._images.get_subscription_count() >= self._settings.wait_for_subscribers
            self._images.publish(message)
            heard = are_here and self._images.wait_for_all_acked(Duration(seconds=REPEAT_SECONDS))
            time.sleep(REPEAT_SECONDS)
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
