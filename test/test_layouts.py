import numpy as np
import pytest
from support import write_boxes, write_frames, write_video

from adnet_ros.core.errors import InputError
from adnet_ros.evaluation.layouts import find_sequences
from adnet_ros.evaluation.sequences import Selection

IMAGES = [np.zeros((48, 64, 3), np.uint8)] * 3
BOX, FROM_ONE, ABSENT = [10, 20, 8, 6], [11, 21, 8, 6], [np.nan] * 4


def labels(folder):
    return {
        sequence.name: [
            box if box is None else box.tolist() for _, box in sequence.open().labelled_frames()
        ]
        for sequence in find_sequences(folder, Selection())
    }


def test_otb_with_one_and_two_targets(tmp_path):
    for name in ("Single", "Pair"):
        write_frames(tmp_path / name / "img", IMAGES, "{:04}.jpg")
    for file in (
        "Single/groundtruth_rect.txt",
        "Pair/groundtruth_rect.1.txt",
        "Pair/groundtruth_rect.2.txt",
    ):
        write_boxes(tmp_path / file, [FROM_ONE] * 3)
    assert labels(tmp_path) == {name: [BOX] * 3 for name in ("Pair.1", "Pair.2", "Single")}


def test_otb_clips_that_ship_more_frames_than_labels(tmp_path):
    write_frames(tmp_path / "Football1/img", IMAGES[:1] * 81, "{:04}.jpg")
    write_boxes(tmp_path / "Football1/groundtruth_rect.txt", [FROM_ONE] * 74)
    assert labels(tmp_path) == {"Football1": [BOX] * 74}


def test_got10k(tmp_path):
    clip = write_frames(tmp_path / "val/GOT-10k_Val_000001", IMAGES, "{:08}.jpg")
    write_boxes(clip / "groundtruth.txt", [BOX] * 3)
    (clip / "absence.label").write_text("0\n1\n0\n")
    (tmp_path / "val/list.txt").write_text(clip.name)
    np.testing.assert_equal(labels(tmp_path), {"val/GOT-10k_Val_000001": [BOX, ABSENT, BOX]})


def test_lasot(tmp_path):
    clip = write_frames(tmp_path / "cat/cat-1/img", IMAGES, "{:08}.jpg").parent
    write_boxes(clip / "groundtruth.txt", [BOX] * 3)
    (clip / "full_occlusion.txt").write_text("0,1,0")
    (clip / "out_of_view.txt").write_text("0,0,1")
    np.testing.assert_equal(labels(tmp_path), {"cat/cat-1": [BOX, ABSENT, ABSENT]})


def test_vot(tmp_path):
    clip = write_frames(tmp_path / "ants/color", IMAGES, "{:08}.jpg").parent
    write_boxes(clip / "groundtruth.txt", [[10, 23, 14, 20, 18, 23, 14, 26]] * 3)
    assert labels(tmp_path) == {"ants": [BOX] * 3}


def test_motchallenge_gives_a_sequence_for_each_identity(tmp_path):
    clip = write_frames(tmp_path / "MOT/img1", IMAGES, "{:06}.jpg").parent
    (clip / "gt").mkdir()
    rows = [[frame, id, *FROM_ONE, 1, -1, -1, -1] for frame, id in ((1, 1), (3, 1), (2, 5))]
    write_boxes(clip / "gt/gt.txt", rows)
    assert labels(tmp_path) == {"MOT#1": [BOX, None, BOX], "MOT#5": [None, BOX]}


def test_a_folder_of_videos_with_labels_beside_them(tmp_path):
    for name in ("b.mp4", "a.mp4"):
        write_video(tmp_path / name, IMAGES)
    (tmp_path / "a.mp4.labels.csv").write_text("frame,stamp,x,y,w,h\n1,0.033333333,10,20,8,6\n")
    assert labels(tmp_path) == {"a.mp4": [None, BOX, None], "b.mp4": [None] * 3}


@pytest.mark.parametrize("rows", [2, 4])
def test_a_dense_file_of_the_wrong_length_is_refused_with_both_counts(tmp_path, rows):
    write_video(tmp_path / "video.mp4", IMAGES)
    write_boxes(tmp_path / "groundtruth.txt", [BOX] * rows)
    with pytest.raises(InputError, match=rf"has {rows} rows, but .* has 3 frames"):
        find_sequences(tmp_path, Selection())[0].open()
