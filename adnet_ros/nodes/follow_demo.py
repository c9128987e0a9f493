"""The following demo: a simulated robot in this process, and the three nodes that drive it."""

import time
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from std_srvs.srv import SetBool

from adnet_ros.core.boxes import Array, iou
from adnet_ros.core.errors import InputError
from adnet_ros.following import world
from adnet_ros.following.pursuit import PursuitSettings
from adnet_ros.io import drawing
from adnet_ros.io.messages import tracks_in
from adnet_ros.msg import TrackArray
from adnet_ros.nodes.context import spin_for
from adnet_ros.nodes.conversions import image_message
from adnet_ros.nodes.processes import START_SECONDS, NodeGroup, node_group
from adnet_ros.tracker import State, Track

RATE = 30
DISTANCE = PursuitSettings().distance
SETTLING_SECONDS = 4.0  # after the start, and after each stop
COMMAND_TIMEOUT = 0.5  # the base's own


@dataclass(frozen=True)
class Moment:
    seconds: float
    distance: float
    is_stopped: bool
    is_on_wrong_object: bool


class SimulatedRobot:
    def __init__(self, node: Node, scene: world.World) -> None:
        self._node, self._scene = node, scene
        self._colour, self._depth = (node.create_publisher(Image, t, 5) for t in ("image", "depth"))
        self._info = node.create_publisher(CameraInfo, "camera_info", 5)
        self._command, self._commanded_at = (0.0, 0.0), -np.inf
        self.tracks: dict[int, Track] = {}
        self.is_located = False
        node.create_subscription(TwistStamped, "cmd_vel_follow", self._on_command, 5)
        node.create_subscription(TrackArray, "tracks", self._on_tracks, 5)
        node.create_subscription(PoseStamped, "target_pose", self._on_pose, 5)

    @property
    def command(self) -> tuple[float, float]:
        is_fresh = time.monotonic() - self._commanded_at < COMMAND_TIMEOUT
        return self._command if is_fresh else (0.0, 0.0)

    def show(self) -> Array:
        """Publish what the camera sees, and let one frame's time pass."""
        due = time.monotonic() + 1 / RATE
        header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id="camera_optical")
        image, depth = self._scene.render()
        middle_x, middle_y = (world.WIDTH - 1) / 2, (world.HEIGHT - 1) / 2
        matrix = [world.FOCAL, 0.0, middle_x, 0.0, world.FOCAL, middle_y, 0.0, 0.0, 1.0]
        self._info.publish(
            CameraInfo(header=header, width=world.WIDTH, height=world.HEIGHT, k=matrix)
        )
        self._depth.publish(image_message(depth, header))
        self._colour.publish(image_message(image, header))
        spin_for(self._node, max(due - time.monotonic(), 0.5 / RATE))
        return image

    def _on_command(self, message: TwistStamped) -> None:
        self._command = message.twist.linear.x, message.twist.angular.z
        self._commanded_at = time.monotonic()

    def _on_tracks(self, message: TrackArray) -> None:
        self.tracks = tracks_in(message)

    def _on_pose(self, _: PoseStamped) -> None:
        self.is_located = True


class FollowDemo:
    def __init__(self, seconds: float, tracker: dict[str, object]) -> None:
        self._scene, self._tracker = world.World(), tracker
        self.frames = round(seconds * RATE)
        self.moments: list[Moment] = []

    def pictures(self) -> Generator[Array, None, None]:
        scene = self._scene
        nodes: dict[str, dict[str, object]] = {
            "tracker_node": self._tracker | {"initial_box": scene.target_box().tolist()},
            "locator_node": {},
            "follower_node": {"camera_mount": list(world.MOUNT)},
        }
        with node_group(nodes) as group:
            robot = SimulatedRobot(group.node, scene)
            self._enable(group, robot)
            for _ in range(self.frames):
                scene.advance(1 / RATE, robot.command)
                picture = drawing.annotate(robot.show(), robot.tracks)
                is_wrong = any(
                    track.state is State.TRACKING
                    and iou(np.array(track.box), scene.target_box()) < 0.1
                    for track in robot.tracks.values()
                )
                is_stopped = robot.command == (0, 0)
                self.moments.append(Moment(scene.seconds, scene.distance, is_stopped, is_wrong))
                caption = (
                    f"{scene.seconds:.0f} s  {scene.distance:.2f} m  {robot.command[0]:.2f} m/s"
                )
                drawing.draw_caption(picture, caption, 0, len(picture), drawing.WHITE)
                yield picture
                group.check()

    def _enable(self, group: NodeGroup, robot: SimulatedRobot) -> None:
        """The world stands still until every link is up and the first command has come."""
        client, began = group.node.create_client(SetBool, "follower_node/enable"), time.monotonic()
        asked_at = -np.inf
        while robot.command == (0, 0):
            robot.show()
            group.check()
            if time.monotonic() - began > START_SECONDS:
                raise InputError("The follower never started; the nodes' log is above.")
            if robot.is_located and client.service_is_ready() and time.monotonic() - asked_at > 1:
                client.call_async(SetBool.Request(data=True))
                asked_at = time.monotonic()

    def summary(self) -> list[str]:
        last_stop, errors, settled = 0.0, [], []
        for moment in self.moments:
            last_stop = moment.seconds if moment.is_stopped else last_stop
            error = abs(moment.distance - DISTANCE)
            errors += [error] if moment.seconds > SETTLING_SECONDS else []
            settled += [error] if moment.seconds - last_stop > SETTLING_SECONDS else []
        stopped = sum(moment.is_stopped for moment in self.moments) / RATE
        lines = [
            f"Followed for {self._scene.seconds:.0f} s, standing for {stopped:.1f} s of that",
            f"Frames on a wrong object: {sum(m.is_on_wrong_object for m in self.moments)}",
        ]
        if settled:
            lines.append(
                f"Largest error in the {DISTANCE:g} m distance: {max(settled):.2f} m once settled "
                f"({len(settled) / RATE:.0f} s), {max(errors):.2f} m with the stops"
            )
        return lines
