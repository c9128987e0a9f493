"""The paper's network, on the shared loop."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import adnet, boxes_of, read_rows, text_of

torch = pytest.importorskip("torch")

from adnet_ros.core.actions import PAPER_ACTIONS
from adnet_ros.core.boxes import iou
from adnet_ros.tracker import State, Tracker
from adnet_ros.tracker.patch import samples
from adnet_ros.tracker.settings import load_settings
from adnet_ros.tracker.walk import empty_history, walk

NAMES = PAPER_ACTIONS.names
TRUTH = np.array([100.0, 100, 100, 50])


@dataclass
class Scripted:
    script: list[str]
    start = TRUTH

    def action_logits(self, box, history):
        return PAPER_ACTIONS.one_hot[NAMES.index(self.script.pop(0))]


def scripted_walk(*script):
    return walk(Scripted(list(script)), PAPER_ACTIONS, empty_history(PAPER_ACTIONS), max_steps=20)


def test_the_profiles_hold_the_papers_numbers():
    names = (
        "first_samples",
        "online_samples",
        "adapt_every",
        "candidates",
        "first_iterations",
        "online_iterations",
        "memory_frames",
    )
    paper, fast = (
        [getattr(load_settings(p), name) for name in names] for p in ("paper", "paper_fast")
    )
    assert (paper, fast) == ([3000, 250, 10, 256, 300, 30, 20], [300, 50, 30, 64, 300, 30, 20])


def test_steps_are_three_percent_and_at_least_a_pixel():
    assert len(PAPER_ACTIONS) == 11
    assert scripted_walk("left", "down x2", "stop").boxes[-1] == pytest.approx([97, 103, 100, 50])
    assert scripted_walk("larger", "stop").boxes[-1] == pytest.approx([98.5, 99.25, 103, 51.5])
    assert PAPER_ACTIONS.apply(np.array([0.0, 0, 10, 10]), NAMES.index("right")) == pytest.approx(
        [1, 0, 10, 10]
    )


@pytest.mark.parametrize(
    ("script", "moves"),
    [
        (["left", "right", "left"], 1),
        (["larger", "smaller", "larger"], 1),
        (["left", "up", "right", "down", "left"], 3),
        (["left"] * 30, 20),
    ],
)
def test_a_walk_ends_on_oscillation_or_at_the_limit(script, moves):
    assert len(scripted_walk(*script).moves) == moves


def test_the_history_holds_the_last_ten_actions_newest_first():
    history = scripted_walk(*["left"] * 12, "up", "stop").history
    assert history.shape == (110,)
    assert [NAMES[at] for at in history.reshape(10, 11).argmax(1)] == ["stop", "up", *["left"] * 8]


@given(st.integers(0, 10**6))
def test_a_labelled_action_raises_the_overlap(seed):
    labelled = samples.labelled_boxes(TRUTH, 32, samples.OFFLINE, np.random.default_rng(seed))
    for box, action, label in zip(*labelled, strict=True):
        assert (label == 1) == (iou(box, TRUTH) > 0.7)
        if action == PAPER_ACTIONS.stop:
            assert iou(box, TRUTH) > 0.85
        elif action != samples.UNLABELLED:
            assert iou(PAPER_ACTIONS.apply(box, action), TRUTH) >= iou(box, TRUTH)


@pytest.mark.slow
def test_paper_fast_follows_says_lost_redetects_and_repeats(tmp_path, frames_folder, images, boxes):
    tracker, threads = Tracker("paper_fast"), torch.get_num_threads()
    tracks = [tracker.init(images[0], boxes[0]), *map(tracker.update, images[1:])]
    tracked = np.array([track.box for track in tracks])
    assert iou(tracked, np.array(boxes)).min() > 0.6 and torch.get_num_threads() == threads
    assert {action for track in tracks for action in track.actions} <= set(NAMES)
    jumped = np.roll(images[-1], 60, axis=1)
    assert (
        iou(np.array([tracker.update(jumped).box for _ in range(4)][-1]), boxes[-1] + (60, 0, 0, 0))
        > 0.5
    )
    assert [tracker.update(np.zeros_like(jumped)) for _ in range(5)][-1].state is State.LOST

    adnet(
        "track",
        frames_folder,
        "--box",
        text_of(boxes[0]),
        "--profile",
        "paper_fast",
        "--out",
        tmp_path / "o.csv",
    )
    assert boxes_of(read_rows(tmp_path / "o.csv")) == pytest.approx(tracked, abs=1e-3)


@pytest.mark.slow
def test_paper_follows(images, boxes):
    tracker = Tracker("paper")
    tracker.init(images[0], boxes[0])
    assert (
        iou(
            np.array([tracker.update(image).box for image in images[1:13]]), np.array(boxes[1:13])
        ).min()
        > 0.6
    )
