import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adnet_ros.core.actions import FREE_ASPECT_ACTIONS, move
from adnet_ros.core.boxes import centre, iou, start_box
from adnet_ros.core.window import TARGET_SIDE, Window
from adnet_ros.tracker.shared.sweep import Sweep

places, sizes = st.floats(-500, 2000), st.floats(2, 2000)
any_box = st.tuples(places, places, sizes, sizes).map(np.array)
pixel_box = st.tuples(*[st.integers(0, 20)] * 2, *[st.integers(1, 20)] * 2).map(np.array)


@given(pixel_box, pixel_box)
def test_iou_equals_a_count_of_pixels(first, second):
    masks = np.zeros((2, 40, 40), bool)
    for mask, (x, y, w, h) in zip(masks, (first, second), strict=True):
        mask[y : y + h, x : x + w] = True
    assert iou(first, second) == pytest.approx(masks.all(0).sum() / masks.any(0).sum())


@given(any_box, any_box)
def test_iou_is_symmetric_and_bounded(first, second):
    assert 0 <= iou(first, second) == iou(second, first) <= 1
    assert iou(first, first) == pytest.approx(1)


@given(st.lists(st.floats(), min_size=4, max_size=4) | any_box)
def test_a_start_box_is_refused_or_inside_the_image(values):
    try:
        box = start_box(values, 640, 480)
    except ValueError as error:
        assert "The box" in str(error)
    else:
        assert (box[:2] >= 0).all() and (box[2:] >= 2).all()
        assert (box[:2] + box[2:] <= np.array([640, 480]) + 1e-9).all()


@given(any_box, any_box)
def test_window_coordinates_round_trip(target, box):
    window = Window.around(target, 192)
    assert window.to_image(centre(window.to_patch(box))) == pytest.approx(centre(box), abs=1e-6)
    assert centre(window.to_patch(target)) == pytest.approx([96, 96])
    assert window.to_patch(target)[2:].prod() == pytest.approx(TARGET_SIDE**2)


@given(st.integers(16, 200), st.integers(16, 200), st.integers(-10, 10))
def test_a_crop_shows_a_box_where_the_window_says(width, height, shift):
    image = np.zeros((1000, 1000), np.uint8)
    image[400 : 400 + height, 400 : 400 + width] = 255
    box = np.array([400.0, 400, width, height])
    window = Window.around(box + np.array([shift, -shift, 0, 0]), 192)
    mass = window.crop(image)[..., 0] / 255
    found = [(mass.sum(axis) * (np.arange(192) + 0.5)).sum() / mass.sum() for axis in (0, 1)]
    assert found == pytest.approx(centre(window.to_patch(box)), abs=0.4)


@given(any_box, st.integers(0, FREE_ASPECT_ACTIONS.stop - 1))
def test_an_action_shifts_or_resizes_and_its_opposite_undoes_it(box, action):
    deltas = FREE_ASPECT_ACTIONS.deltas.astype(float)
    moved = move(box, deltas[action])
    assert np.allclose(centre(moved), centre(box), rtol=0, atol=1e-3) != np.allclose(
        moved[2:], box[2:]
    )
    assert iou(move(moved, deltas[action ^ 1]), box) > 0.98


@given(st.floats(20, 400), st.floats(20, 400), st.floats(0, 640), st.floats(0, 480))
def test_a_sweep_reaches_every_point(width, height, x, y):
    sweep, box = Sweep(224), np.array([10, 10, width, height])
    image = np.zeros((480, 640), np.uint8)
    windows = (Window.around(sweep.next_box(image, box), 224) for _ in range(70))
    assert any((np.abs(w.middle - (x, y)) / w.scale).max() <= 88.01 for w in windows)
