"""The windows, driven by mouse and keyboard on a virtual screen."""

import json
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from support import ADNET, adnet, boxes_of, image_records, read_rows, wait_until, write_bag

from adnet_ros.core.boxes import iou


class User:
    def __init__(self, environment):
        self.environment = environment

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True).stdout

    def await_frame(self, index):
        search = ("search", "--onlyvisible", "--name", f"^adnet: frame {index}$")
        self.window = wait_until(lambda: self.xdotool(*search)).split()[0]
        self.xdotool("sleep", 0.3, "windowfocus", "--sync", self.window, *self.point(5, 5))

    def point(self, x, y):
        return "mousemove", "--window", self.window, int(x), int(y), "sleep", 0.1

    def drag_backwards(self, index, box):
        self.await_frame(index)
        self.xdotool(
            *self.point(*box[:2] + box[2:]), "mousedown", 1, *self.point(*box[:2]), "mouseup", 1
        )

    def press(self, index, key):
        self.await_frame(index)
        self.xdotool("key", key)


@contextmanager
def running(desktop, *arguments):
    with subprocess.Popen([*ADNET, *map(str, arguments)], env=desktop) as process:
        try:
            yield User(desktop)
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_track_starts_from_a_dragged_box(tmp_path, desktop, frames_folder, boxes):
    with running(desktop, "track", frames_folder, "--out", tmp_path / "o.csv") as user:
        user.press(0, "n")
        user.drag_backwards(1, boxes[1])
    tracked = boxes_of(read_rows(tmp_path / "o.csv"))
    assert tracked[0] == pytest.approx(boxes[1], abs=2)
    assert len(tracked) == 29 and iou(tracked[-1], boxes[-1]) > 0.7


def test_label_resume_and_evaluate_a_bag(tmp_path, desktop, images, boxes):
    bag, labels = write_bag(tmp_path / "run", image_records(images)), tmp_path / "run.labels.csv"
    with running(desktop, "label", bag, "--every", 5) as user:
        user.drag_backwards(0, boxes[0])
        user.press(5, "Return")
        user.await_frame(10)
        assert len(read_rows(labels)) == 2  # saved as it goes
        user.press(10, "q")
    with running(desktop, "label", bag, "--every", 5) as user:
        user.drag_backwards(10, boxes[10])
        user.press(15, "s")
        user.press(20, "Return")
        user.press(25, "a")
    rows = read_rows(labels)
    assert [row["frame"] for row in rows] == ["0", "5", "10", "20", "25"]
    assert rows[0]["stamp"] == "1700000000.123456789"
    assert iou(boxes_of(rows[:4]), np.array(boxes)[[0, 5, 10, 20]]).min() > 0.75
    assert np.isnan(boxes_of(rows)[4]).all()

    adnet("evaluate", bag, cwd=tmp_path)
    scores = json.loads((tmp_path / "adnet-report/report.json").read_text())["summary"]["default"]
    assert (scores["labelled_frames"], scores["precision"], scores["wrong_target_frames"]) == (
        5,
        1,
        1,
    )


def test_select_starts_a_running_tracker_on_the_live_image(rig, desktop, frames_folder, boxes):
    from adnet_ros.msg import TrackArray

    from adnet_ros.io.messages import tracks_in

    rig.start("camera_node", source=str(frames_folder), loop=True, end=0.04)
    rig.start("tracker_node")
    answers = rig.listen(TrackArray, "tracks")
    rig.until(lambda: answers)
    names = ("--topic", f"{rig.namespace}/image", "--node", f"{rig.namespace}/tracker_node")
    with running(desktop, "select", *names) as user:
        user.drag_backwards("[0-9]*", boxes[0])
    (track,) = rig.until(lambda: tracks_in(answers[-1])).values()
    assert iou(np.array(track.box), boxes[0]) > 0.7
