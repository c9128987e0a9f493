import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adnet_ros.core.errors import InputError
from adnet_ros.io.box_files import read_truth
from adnet_ros.io.frames import Frame

WANTED = [[10.5, 20, 30, 40], [np.nan] * 4, [11, 21, 31, 41]]
CLEAN = "10.5,20,30,40\nnan,nan,nan,nan\n11,21,31,41\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boxes")

    def read(text, name="boxes.txt", target=None):
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_truth(folder / name, target)

    return read


def frame(index=0, stamp=0):
    return Frame(index, stamp, stamp, np.zeros((1, 1), np.uint8))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace(",", mark) for mark in ("\t", " ", "   ", ";", ", ")),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n") + ",,,\n",
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("nan", "NaN"),
        CLEAN.replace("nan", "0"),
        CLEAN.replace("nan,nan,nan,nan", "nan"),
        CLEAN.replace("10.5", '"10.5"'),
        "\ufeff" + CLEAN,
        "x,y,w,h\n" + CLEAN,
        "x,y,w,h\npx,px,px,px\n" + CLEAN,
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        "# x y w h\n" + CLEAN + "# the end\n",
        "Boxes of run 3\n\nLeft, Top, Width (px), Height (px)\n" + CLEAN,
        "h,w,y,x\n40,30,20,10.5\nnan,nan,nan,nan\n41,31,21,11",
        "xmin,ymin,xmax,ymax\n10.5,20,40.5,60\nnan,nan,nan,nan\n11,21,42,62",
        "10.5,30,25,20,40.5,50,30,60\nnan,nan,nan,nan,nan,nan,nan,nan\n11,21,42,21,42,62,11,62",
    ],
)
def test_every_spelling_gives_the_clean_result(read, text):
    truth = read(text)
    np.testing.assert_array_equal(truth.boxes, WANTED)
    assert truth.keys.kind == "row"


@given(
    st.lists(
        st.tuples(*[st.floats(-99, 5000)] * 2, *[st.floats(1, 5000)] * 2), min_size=1, max_size=8
    ),
    st.sampled_from([",", "\t", " ", ";"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_boxes_survive_a_round_trip(read, boxes, delimiter, newline):
    text = newline.join(delimiter.join(map(repr, box)) for box in boxes)
    np.testing.assert_array_equal(read(text).boxes, boxes)


@given(st.text('0123456789,;.\t -"\nnaxywh#e', max_size=60))
def test_any_text_is_refused_or_gives_sound_boxes(read, text):
    try:
        boxes = read(text).boxes
    except InputError as error:
        assert "boxes.txt" in str(error)
    else:
        assert all(np.isnan(box).all() or box[2:].min() > 0 for box in boxes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no boxes"),
        ("1,2,3,4\n1,2,3", "line 2: there are 3 values"),
        ("1,2,3,4\n1,2,3,four", "line 2: 'four' is not a number"),
        ("1,2,3,4\n1,,3,4", "line 2: a box needs four numbers"),
        ("1,2,-3,4", "positive size"),
        ("1,024;2;3;4", "thousands or decimals"),
        ("cx,cy,w,h\n1,2,3,4", "Name its columns"),
        ("frame,x,y,w,h\n5,1,2,3,4\n5,1,2,3,4", "already on line 2"),
        ("1,2,3,4".encode("utf-16"), "UTF-8"),
    ],
)
def test_an_ambiguous_or_broken_file_names_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_otb_counts_from_1(read):
    assert read("11,21,30,40", "groundtruth_rect.txt").boxes.tolist() == [[10, 20, 30, 40]]


def test_motchallenge_counts_from_1_may_skip_frames_and_needs_an_id(read):
    text = "1,7,11,21,30,40,1,1,1\n3,7,12,22,30,40,1,1,1\n1,8,5,5,9,9,1,1,1\n1,9,5,5,9,9,0,7,1\n"
    truth = read(text, target="7")
    assert truth.at(frame(0)).tolist() == [10, 20, 30, 40]
    assert truth.at(frame(1)) is None
    assert truth.at(frame(2)).tolist() == [11, 21, 30, 40]
    with pytest.raises(InputError, match="ids 7, 8;"):
        read(text)


def test_labels_are_matched_by_stamp_even_after_a_spreadsheet_rounded_it(read):
    truth = read("frame;stamp;x;y;w;h\n0;1700000000,12346;1;2;3;4\n")
    assert truth.at(frame(55, 1_700_000_000_123_456_789)).tolist() == [1, 2, 3, 4]
    assert truth.at(frame(0, 1_700_000_000_156_790_000)) is None
