import json
import os
import signal
import subprocess

import numpy as np
import pytest
from support import (
    ADNET,
    TYPES,
    adnet,
    detections,
    header,
    image_records,
    refusal,
    stamp_at,
    text_of,
    wait_until,
    write_bag,
    write_boxes,
)

from adnet_ros.io.messages import track_array
from adnet_ros.tracker import State, Track

PERFECT = pytest.approx(20 / 21)


def make_clip(folder, frames_folder, boxes):
    folder.mkdir(parents=True)
    (folder / "img").symlink_to(frames_folder)
    write_boxes(folder / "groundtruth.txt", boxes)
    return folder


@pytest.fixture
def clips(tmp_path, frames_folder, boxes):
    for name in ("a", "b", "c"):
        make_clip(tmp_path / "clips" / name, frames_folder, boxes)
    return tmp_path / "clips"


@pytest.fixture
def evaluate(tmp_path):
    def evaluate(*arguments, **options):
        adnet("evaluate", *arguments, "--out", tmp_path / "out", **options)
        return json.loads((tmp_path / "out/report.json").read_text())

    return evaluate


def saved_runs(tmp_path):
    return {path: path.stat().st_mtime_ns for path in (tmp_path / "out/runs").rglob("*.json")}


def test_profiles_are_compared_in_parallel_and_a_bad_sequence_spares_the_rest(
    tmp_path, clips, evaluate, boxes
):
    write_boxes(clips / "b/groundtruth.txt", boxes[:29])
    (tmp_path / "blind.yaml").write_text("keep_score: 1\nreturn_confidence: 1")
    profiles = ["--profile", "default", "--profile", tmp_path / "blind.yaml"]
    report = evaluate(clips, *profiles, "--jobs", 2, status=1)
    default, blind = report["summary"].values()
    assert default["auc"] > 0.75 > blind["auc"] and default["frames"] == 60
    assert [run["sequence"] for run in report["runs"] if run["error"]] == ["b", "b"]
    assert "29 rows" in report["runs"][2]["error"]


def test_a_rerun_resumes_and_redoes_only_what_changed(tmp_path, clips, evaluate, boxes):
    first, before = evaluate(clips, "--jobs", 1), saved_runs(tmp_path)
    assert evaluate(clips) == first and saved_runs(tmp_path) == before
    write_boxes(clips / "b/groundtruth.txt", np.array(boxes) + 3)
    assert "--force" in refusal("evaluate", clips, "--out", tmp_path / "out")
    evaluate(clips, "--force")
    assert [path.stem for path, time in saved_runs(tmp_path).items() if before[path] != time] == [
        "b"
    ]


def test_ctrl_c_keeps_the_finished_runs(tmp_path, frames_folder, boxes, evaluate):
    for number in range(24):
        make_clip(tmp_path / f"clips/{number}", frames_folder, boxes)
    command = [*ADNET, "evaluate", tmp_path / "clips", "--out", tmp_path / "out", "--jobs", "2"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        wait_until(lambda: saved_runs(tmp_path))
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    finished = saved_runs(tmp_path)
    assert process.returncode == 0 and len(finished) < 24
    assert evaluate(tmp_path / "clips")["summary"]["default"]["frames"] == 24 * 30
    assert finished.items() <= saved_runs(tmp_path).items()


def test_the_threshold_sets_the_exit_status(clips, evaluate):
    auc = evaluate(clips / "a", "--min-auc", 0.5)["summary"]["default"]["auc"]
    evaluate(clips / "a", "--min-auc", auc + 0.01, status=3)


def test_without_truth_it_reports_states_confidence_and_timing(frames_folder, boxes, evaluate):
    assert "--box" in evaluate(frames_folder, status=1)["runs"][0]["error"]
    scores = evaluate(frames_folder, "--box", text_of(boxes[0]))["summary"]["default"]
    assert scores["auc"] is None and scores["tracking_share"] == 1
    assert scores["mean_confidence"] > 0.5 and scores["p99_ms"] > 0
    evaluate(frames_folder, "--box", text_of(boxes[0]), "--min-auc", 0.1, status=1)


@pytest.fixture
def live_bag(tmp_path, images, boxes):
    """A live run that answered every other frame, 20 ms late, and truth for every tenth."""
    records = image_records(images)
    for index in range(0, 30, 2):
        tracks = {4: Track.of(boxes[index], 0.9, State.TRACKING)}
        message = track_array(TYPES.__getitem__, images[0], header(stamp_at(index)), tracks, {})
        records.append(("/tracks", stamp_at(index) + 20_000_000, message))
    for index in range(0, 30, 10):
        seen = detections(stamp_at(index), (1, "cat", 1, boxes[index]), (2, "cup", 1, (9, 9, 9, 9)))
        records.append(("/truth", stamp_at(index + 3), seen))
    return write_bag(tmp_path / "live", records)


def test_a_live_run_is_scored_beside_a_replay_on_sparse_truth_from_a_topic(live_bag, evaluate):
    assert "--target" in evaluate(live_bag, "--truth", "/truth", status=1)["runs"][0]["error"]
    options = [
        "--truth",
        "/truth",
        "--target",
        "cat",
        "--results",
        "/tracks",
        "--profile",
        "default",
    ]
    live, replayed = evaluate(live_bag, *options)["summary"].values()
    assert (live["auc"], live["unanswered_frames"], live["mean_ms"]) == (
        PERFECT,
        15,
        pytest.approx(20),
    )
    assert replayed["labelled_frames"] == 3 and replayed["auc"] > 0.75


def test_a_result_file_scores_as_the_run_that_wrote_it(tmp_path, clips, boxes, evaluate):
    adnet("track", clips / "a", "--box", text_of(boxes[0]), "--out", tmp_path / "run.csv")
    report = evaluate(clips / "a", "--results", tmp_path / "run.csv", "--profile", "default")
    from_file, replayed = report["summary"].values()
    assert from_file["auc"] == pytest.approx(replayed["auc"], abs=0.002)


def test_labels_of_another_recording_are_refused(tmp_path, frames_folder, evaluate):
    (tmp_path / "other.csv").write_text("frame,stamp,x,y,w,h\n0,1700000000.5,1,1,50,50\n")
    report = evaluate(frames_folder, "--truth", tmp_path / "other.csv", status=1)
    assert "within 1 ms" in report["runs"][0]["error"]


def test_bench_gives_the_score_that_evaluate_gives(clips, evaluate):
    auc = evaluate(clips / "a")["summary"]["default"]["auc"]
    table = adnet("bench", clips / "a", "--starts", 2).stdout
    assert (
        next(line for line in table.splitlines() if "by start" in line).split()[3] == f"{auc:.3f}"
    )
    assert "nanotrack_backbone_sim.onnx" in refusal("bench", clips, "--peers", clips)
