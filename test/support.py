"""Helpers for running the command and for making recordings."""

import csv
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from adnet_ros.io.messages import detection_array, typestore
from adnet_ros.io.stamps import SECOND
from adnet_ros.tracker import State, Track

ROOT = Path(__file__).parents[1]
ADNET = [sys.executable, "-m", "adnet_ros.cli"]
TYPES = typestore().types
EPOCH = 1_700_000_000 * SECOND + 123_456_789


def adnet(*arguments, status=0, **options):
    done = subprocess.run(
        [*ADNET, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def refusal(*arguments, **options):
    return adnet(*arguments, status=1, **options).stderr


def wait_until(condition, step=lambda: time.sleep(0.02), seconds=40):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the awaited condition never held"
        step()
    return result


def text_of(box):
    return ",".join(f"{value:g}" for value in box)


def write_boxes(path, boxes):
    path.write_text("".join(text_of(box) + "\n" for box in boxes))
    return path


def mot_text(boxes, rest="1,-1,-1,-1"):
    """One object, with a box in each frame."""
    return "".join(
        f"{frame},7,{text_of(box + np.array([1, 1, 0, 0]))},{rest}\n"
        for frame, box in enumerate(boxes, 1)
    )


def read_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def boxes_of(rows):
    return np.array([[float(row[key]) for key in "xywh"] for row in rows])


def write_frames(folder, images, name="{}.bmp"):
    folder.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(images, 1):
        cv2.imwrite(str(folder / name.format(number)), image)
    return folder


def write_video(path, images):
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, images[0].shape[1::-1])
    for image in images:
        video.write(image)
    video.release()
    return path


def stamp_at(index):
    return EPOCH + index * SECOND // 30


def header(stamp, types=TYPES):
    kind = types["std_msgs/msg/Header"]
    time = types["builtin_interfaces/msg/Time"](*divmod(stamp, SECOND))
    sequence = {"seq": 0} if "seq" in kind.__dataclass_fields__ else {}
    return kind(stamp=time, frame_id="optical", **sequence)


def raw_image(pixels, encoding="bgr8", stamp=0, types=TYPES, **changes):
    data = np.frombuffer(pixels.tobytes(), np.uint8)
    fields = {
        "header": header(stamp, types),
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": encoding,
        "is_bigendian": int(pixels.dtype.byteorder == ">"),
        "step": len(data) // max(1, len(pixels)),
        "data": data,
    }
    return types["sensor_msgs/msg/Image"](**fields | changes)


def compressed_image(data, format="jpeg", stamp=0):
    data = np.frombuffer(bytes(data), np.uint8)
    return TYPES["sensor_msgs/msg/CompressedImage"](header(stamp), format, data)


def detections(stamp, *entries):
    """Each entry is an id, a class, a score and a box."""
    tracks = {number: Track.of(box, score, State.TRACKING) for number, _, score, box in entries}
    labels = {number: label for number, label, *_ in entries}
    return detection_array(TYPES.__getitem__, header(stamp), tracks, labels)


def image_records(images, topic="/camera/image", types=TYPES, first=0):
    return [
        (topic, stamp_at(index), raw_image(image, stamp=stamp_at(index), types=types))
        for index, image in enumerate(images, first)
    ]


def write_bag(path, records, storage="MCAP", compression=None):
    """Each record is a topic, a time and a message. A path that ends in .bag is for ROS 1."""
    if path.suffix == ".bag":
        store, writer = get_typestore(Stores.ROS1_NOETIC), rosbag1.Writer(path)
        serialise = store.serialize_ros1
    else:
        store, serialise = typestore(), typestore().serialize_cdr
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD
            )
    connections = {}
    with writer:
        for topic, received, message in sorted(records, key=lambda record: record[1]):
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], received, serialise(message, kind))
    return path
