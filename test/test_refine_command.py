import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import adnet, mot_text, refusal

from adnet_ros.core.boxes import iou
from adnet_ros.io.mot import read_mot


def test_only_the_boxes_change(mot_sequence, boxes, tmp_path):
    rows = mot_text([(x + 18, *rest) for x, *rest in boxes], "0.875,-1,2.5,1e-05").splitlines()[
        ::-1
    ]
    rows += ["3,8,nan,nan,nan,nan,0.5", "4,-1,5000.125,1,20,20"]
    (tmp_path / "in.txt").write_text("\n".join(rows))
    adnet("refine", mot_sequence, "--boxes", tmp_path / "in.txt", "--out", tmp_path / "out.txt")
    written = (tmp_path / "out.txt").read_text().splitlines()
    assert written[-2:] == rows[-2:]
    for old, new in zip(rows, written, strict=True):
        old, new = old.split(","), new.split(",")
        assert old[:2] + old[6:] == new[:2] + new[6:]
    before, after = (read_mot(tmp_path / name).boxes[29::-1] for name in ("in.txt", "out.txt"))
    assert iou(after, np.array(boxes)).mean() > iou(before, np.array(boxes)).mean() + 0.05


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1,5,5,20,20", "counted from 1"),
        ("1,1.5,5,5,20,20", "the id must be"),
        ("1,1,5,5,20", "6 or more"),
        ("1,1,5,5,20,20,=cat", "not a number"),
        ("31,1,5,5,20,20", "frame 31, but"),
        ("frame,stamp,id,x,y,w,h\n1,0,1,5,5,20,20", "MOTChallenge's columns"),
        ("frame,id,bb_top,bb_left,bb_width,bb_height\n1,1,5,5,20,20", "in the order"),
        ("", "no boxes"),
    ],
)
def test_an_unusable_file_is_refused_before_anything_is_written(
    mot_sequence, tmp_path, text, cause
):
    (tmp_path / "in.txt").write_text(text)
    assert cause in refusal("refine", mot_sequence, "--boxes", "in.txt", "--out", "o", cwd=tmp_path)
    assert not (tmp_path / "o").exists()


def test_the_input_is_never_replaced(mot_sequence):
    file = mot_sequence / "gt/gt.txt"
    assert "is an input" in refusal(
        "refine", mot_sequence, "--boxes", file, "--out", file, "--force"
    )


numbers = st.integers(-(10**7), 10**7).map(lambda value: value / 1000)


@given(
    rows=st.lists(st.tuples(st.integers(1, 9), st.integers(-1, 9), *[numbers] * 5), min_size=1),
    separator=st.sampled_from([",", ", ", ";", "\t", " "]),
)
def test_a_file_is_written_back_with_the_values_that_it_had(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "rows.txt"
    path.write_text("\r\n".join(separator.join(map(str, row)) for row in rows), "utf-8-sig")
    file = read_mot(path)
    written = [tuple(map(float, line.split(","))) for line in file.text(file.boxes).splitlines()]
    assert written == rows
    assert sorted(np.concatenate(list(file.rows_by_frame().values()))) == list(range(len(rows)))


def test_the_report_scores_before_and_after(mot_sequence, tmp_path, boxes):
    pytest.importorskip("trackeval")
    (tmp_path / "<b>half.txt").write_text(mot_text(boxes[:15]))
    (tmp_path / "twice.txt").write_text(mot_text(boxes) * 2)
    files = [mot_sequence / "results/shifted.txt", tmp_path / "<b>half.txt", tmp_path / "twice.txt"]
    arguments = [text for file in files for text in ("--results", file)]
    done = adnet("evaluate", mot_sequence, "--refine", *arguments, cwd=tmp_path, status=1)
    shifted, half, twice = json.loads((tmp_path / "adnet-report/report.json").read_text())[
        "refinements"
    ]
    assert shifted["before"]["MOTA"] == -100 and shifted["after"]["MOTA"] > 0
    assert half["before"] == pytest.approx(
        {"MOTA": 50, "MOTP": 100, "IDF1": 200 / 3, "HOTA": 50, "MT": 0, "ML": 0}
    )
    assert "more than once" in twice["error"] and "HOTA" in done.stdout
    page = (tmp_path / "adnet-report/report.html").read_text()
    assert "&lt;b&gt;half" in page and "the largest gain" in page
    assert "--force" in refusal("evaluate", mot_sequence, "--refine", cwd=tmp_path)


@pytest.mark.slow
def test_real_trackers_gain_on_a_sequence_of_the_training_data(data, tmp_path):
    pytest.importorskip("trackeval")
    adnet("evaluate", data / "mot-dev/TUD-Stadtmitte", "--refine", cwd=tmp_path)
    runs = json.loads((tmp_path / "adnet-report/report.json").read_text())["refinements"]
    gains = [run["after"]["MOTA"] - run["before"]["MOTA"] for run in runs]
    assert len(gains) == 4 and np.mean(gains) > 1 and min(gains) > -0.3
