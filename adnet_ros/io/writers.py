"""Writing tracks: as CSV, as an annotated video, and as a bag."""

import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path

import cv2
from rosbags.rosbag2 import StoragePlugin, Writer

from adnet_ros.core.boxes import Array
from adnet_ros.core.errors import InputError
from adnet_ros.io import messages
from adnet_ros.io.drawing import annotate
from adnet_ros.io.frames import Frame
from adnet_ros.io.stamps import SECOND, format_stamp
from adnet_ros.tracker.track import Track

CSV_HEADER = "frame,stamp,id,x,y,w,h,confidence,state"
VIDEO_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}

TrackWriter = Callable[[Frame, Mapping[int, Track]], None]


def csv_row(index: int, stamp: int, number: int, track: Track) -> str:
    box = ",".join(f"{value:.3f}" for value in track.box)
    return f"{index},{format_stamp(stamp)},{number},{box},{track.confidence:.4f},{track.state.name}"


@contextmanager
def csv_writer(path: Path | None) -> Iterator[TrackWriter]:
    """Without a path, rows go to standard output."""
    with path.open("w", encoding="utf-8") if path else nullcontext(sys.stdout) as file:

        def write(frame: Frame, tracks: Mapping[int, Track]) -> None:
            file.write(
                "".join(csv_row(frame.index, frame.stamp, *t) + "\n" for t in tracks.items())
            )
            file.flush()

        file.write(CSV_HEADER + "\n")
        yield write


def check_video_path(path: Path) -> None:
    if path.suffix.lower() not in VIDEO_CODECS or path.is_dir():
        raise InputError(f"A video's name must end in {', '.join(VIDEO_CODECS)}; got {path}.")


@contextmanager
def picture_writer(path: Path, rate: float) -> Iterator[Callable[[Array], None]]:
    """The first picture sets the video's size."""
    video, size = cv2.VideoWriter(), [0, 0]

    def write(picture: Array) -> None:
        if not video.isOpened():
            size[:] = (max(2, side + side % 2) for side in picture.shape[1::-1])
            codec = cv2.VideoWriter.fourcc(*VIDEO_CODECS[path.suffix.lower()])
            if not video.open(str(path.resolve()), cv2.CAP_FFMPEG, codec, round(rate, 2), size):
                raise InputError(f"OpenCV cannot write {path} at {size[0]}x{size[1]}.")
        video.write(picture if list(picture.shape[1::-1]) == size else cv2.resize(picture, size))

    try:
        yield write
    finally:
        video.release()


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[TrackWriter]:
    with picture_writer(path, rate) as write:
        yield lambda frame, tracks: write(annotate(frame.image, tracks))


def check_bag_path(path: Path) -> None:
    """Replacing a bag deletes its folder, so the folder must hold nothing else."""
    if path.suffix in (".bag", ".mcap", ".db3"):
        raise InputError(f"A ROS 2 bag is a folder; name it without {path.suffix}.")
    ours = {"metadata.yaml", f"{path.name}.mcap"}
    if path.exists() and not (path.is_dir() and {p.name for p in path.iterdir()} <= ours):
        raise InputError(f"{path} is not a bag that adnet wrote, so it will not be replaced.")


@contextmanager
def bag_writer(path: Path) -> Iterator[TrackWriter]:
    """The topics that tracker_node publishes, each message recorded when its image was."""
    store = messages.typestore()
    classes = store.types.__getitem__
    if path.exists():
        shutil.rmtree(path)
    bag = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
    bag.open()
    topics = {"/tracks": messages.TRACK_ARRAY, "/tracked_detections": messages.DETECTION_ARRAY}
    connections = [bag.add_connection(*topic, typestore=store) for topic in topics.items()]

    def write(frame: Frame, tracks: Mapping[int, Track]) -> None:
        stamp = classes("builtin_interfaces/msg/Time")(*divmod(frame.stamp, SECOND))
        header = classes("std_msgs/msg/Header")(stamp, frame.frame_id)
        results = (
            messages.track_array(classes, frame.image, header, tracks, {}),
            messages.detection_array(classes, header, tracks, {}),
        )
        for connection, result in zip(connections, results, strict=True):
            bag.write(connection, frame.received, store.serialize_cdr(result, connection.msgtype))

    try:
        yield write
    finally:
        bag.close()  # also after Ctrl-C, when the writer's own exit would leave no index
