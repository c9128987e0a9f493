import os
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from support import (
    ADNET,
    adnet,
    boxes_of,
    detections,
    image_records,
    read_rows,
    refusal,
    stamp_at,
    text_of,
    wait_until,
    write_bag,
    write_video,
)

from adnet_ros.core.boxes import iou
from adnet_ros.io.bags import Bag
from adnet_ros.io.stamps import stamp_of
from adnet_ros.tracker import Tracker


def count_frames(video):
    return cv2.VideoCapture(str(video)).get(cv2.CAP_PROP_FRAME_COUNT)


def test_a_folder_a_bag_a_rerun_and_the_library_give_the_same_boxes(
    tmp_path, frames_folder, images, boxes
):
    bag = write_bag(tmp_path / "bag", image_records(images))
    tracker = Tracker()
    wanted = [tracker.init(images[0], boxes[0]).box, *(tracker.update(i).box for i in images[1:])]
    for source in (frames_folder, bag, bag):
        adnet("track", source, "--box", text_of(boxes[0]), "--out", tmp_path / "out.csv", "--force")
        rows = read_rows(tmp_path / "out.csv")
        assert boxes_of(rows) == pytest.approx(np.array(wanted), abs=1e-3)
    assert ",".join(rows[0]) == "frame,stamp,id,x,y,w,h,confidence,state"
    assert [rows[0][key] for key in ("frame", "stamp", "state")] == [
        "0",
        "1700000000.123456789",
        "TRACKING",
    ]


def test_csv_goes_to_standard_output_with_a_row_for_each_target(frames_folder, boxes):
    done = adnet("track", frames_folder, "--box", text_of(boxes[0]), "--box", "200 40 170 200")
    assert [line.split(",")[2] for line in done.stdout.splitlines()[1:]] == ["1", "2"] * 30
    assert "Running on" in done.stderr


def test_the_video_shows_the_box_and_the_bag_opens_in_an_independent_reader(
    tmp_path, images, boxes
):
    source = write_bag(tmp_path / "in", image_records(images))
    outputs = ["--out", tmp_path / "o.csv", "--video", tmp_path / "o.mp4", "--bag", tmp_path / "o"]
    adnet("track", source, "--box", text_of(boxes[0]), *outputs)
    assert count_frames(tmp_path / "o.mp4") == 30
    x, y, w, h = boxes[0].astype(int)
    blue, green, red = cv2.VideoCapture(str(tmp_path / "o.mp4")).read()[1][y + h, x : x + w].mean(0)
    assert green > max(blue, red) + 30
    with (tmp_path / "o/o.mcap").open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        tracks, found = (
            [entry.decoded_message for entry in reader.iter_decoded_messages(topics=[topic])]
            for topic in ("/tracks", "/tracked_detections")
        )
    assert [stamp_of(message.header.stamp) for message in tracks] == list(map(stamp_at, range(30)))
    last, (x, y, w, h) = tracks[-1].tracks[0].box, boxes_of(read_rows(tmp_path / "o.csv"))[-1]
    assert [last.x, last.y, last.width, last.height] == pytest.approx([x, y, w, h], abs=1e-3)
    assert found[-1].detections[0].bbox.center.position.x == pytest.approx(x + w / 2, abs=1e-2)


def test_a_run_starts_from_a_recorded_detection(tmp_path, images, boxes):
    seen = detections(stamp_at(5), (1, "cup", 0.9, (200, 40, 170, 200)), (2, "cat", 0.8, boxes[5]))
    bag = write_bag(tmp_path / "bag", [*image_records(images), ("/yolo", stamp_at(9), seen)])
    adnet(
        "track", bag, "--from-detections", "/yolo", "--target", "cat", "--out", tmp_path / "o.csv"
    )
    rows = read_rows(tmp_path / "o.csv")
    assert rows[0]["frame"] == "5" and iou(boxes_of(rows)[-1], boxes[-1]) > 0.7
    assert "cat, cup" in refusal("track", bag, "--from-detections", "/yolo", "--target", "dog")


def test_outputs_are_checked_before_the_work_and_inputs_never_replaced(
    tmp_path, images, frames_folder
):
    video, old = write_video(tmp_path / "in.mp4", images[:3]), tmp_path / "old.csv"
    old.write_text("mine")
    (tmp_path / "link.mp4").symlink_to(video)
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers/thesis.tex").write_text("mine")
    before = video.read_bytes()
    for source, options, cause in [
        (video, ["--out", old], "--force"),
        (video, ["--video", tmp_path / "link.mp4", "--force"], "is an input"),
        (video, ["--bag", tmp_path, "--force"], "is an input"),
        (frames_folder, ["--out", frames_folder / "2.bmp", "--force"], "is an input"),
        (video, ["--bag", tmp_path / "papers", "--force"], "not a bag"),
        (video, ["--out", tmp_path / "no/such.csv"], "Cannot write"),
        (video, ["--out", old, "--force", "--video", tmp_path / "x.gif"], ".mp4"),
        (video, ["--out", old, "--force", "--box", "900,9,9,9"], "outside"),
        (video, ["--box", "1,2,3"], "x,y,w,h"),
    ]:
        assert cause in refusal("track", source, "--box", "20,200,90,90", *options)
    assert old.read_text() == (tmp_path / "papers/thesis.tex").read_text() == "mine"
    assert video.read_bytes() == before


def test_without_a_box_or_a_desktop_it_asks_for_the_box(frames_folder):
    headless = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    assert "--box" in refusal("track", frames_folder, env=headless)


def test_ctrl_c_exits_0_and_leaves_whole_outputs(tmp_path, frames_folder, boxes):
    long, out = tmp_path / "long", tmp_path / "o.csv"
    long.mkdir()
    for number in range(3000):
        (long / f"{number}.bmp").symlink_to(frames_folder / "1.bmp")
    outputs = ["--out", out, "--video", tmp_path / "o.mp4", "--bag", tmp_path / "o"]
    command = [*ADNET, "track", long, "--box", text_of(boxes[0]), *outputs]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: out.exists() and len(read_rows(out)) > 10)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    done = len(read_rows(out))
    assert process.returncode == 0 and done < 3000
    assert count_frames(tmp_path / "o.mp4") in (done - 1, done)
    assert Bag(tmp_path / "o").counts["/tracks"] in (done - 1, done)


def test_help_imports_nothing_heavy():
    code = "import sys, adnet_ros.cli.app; print({'numpy', 'cv2', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
    assert "evaluate" in adnet("--help").stdout
