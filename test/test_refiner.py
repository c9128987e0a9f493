import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adnet_ros.core.boxes import edges_of, iou
from adnet_ros.refiner import Refiner
from adnet_ros.refiner.agents import Agents
from adnet_ros.refiner.environment import (
    ACTIONS,
    MEMORY_SIZE,
    MIN_SAMPLE_OVERLAP,
    TERMINATE,
    Walkers,
    laplace_samples,
    rewards,
)
from adnet_ros.refiner.runs import correct
from adnet_ros.refiner.settings import RefinerSettings, load_settings

BOX = np.array([[100.0, 100, 40, 80]])
sane_boxes = st.tuples(*[st.floats(-50, 500)] * 2, *[st.floats(4, 400)] * 2).map(np.array)


def place(owners, boxes):
    return boxes.astype(np.float32)


def always(choose):
    return lambda owners, states: ACTIONS.one_hot[choose(owners, states)]


def test_each_action_moves_the_box_or_one_edge_by_a_pixel():
    changes = edges_of(BOX + ACTIONS.deltas) - edges_of(BOX)
    shifts = [sign * np.array(axis) for axis in ([1, 0, 1, 0], [0, 1, 0, 1]) for sign in (1, -1)]
    assert {tuple(row) for row in changes} == {
        tuple(row) for row in (*shifts, *np.eye(4), *-np.eye(4), np.zeros(4))
    }
    assert (len(ACTIONS), MEMORY_SIZE) == (13, 130)


def test_the_memory_holds_the_last_ten_actions():
    walkers, row = Walkers(place, np.array([0]), BOX), np.array([0])
    assert not walkers.states(row)[0, 4:].any()
    for action in range(12):
        walkers.step(row, np.array([action]))
    assert walkers.states(row)[0, 4:].reshape(10, 13).argmax(1).tolist() == list(range(11, 1, -1))


@pytest.mark.parametrize(
    ("offset", "action", "reward"),
    [(5, "left", 1), (5, "right", -1), (2, "stop", 3), (3, "stop", -3), (90, "left", 0)],
)
def test_the_reward(offset, action, reward):
    before, action = BOX + np.array([offset, 0, 0, 0]), np.array([ACTIONS.names.index(action)])
    assert rewards(before, before + ACTIONS.deltas[action], action, BOX) == reward


@given(sane_boxes, st.integers(0, 99))
def test_samples_are_neither_too_small_nor_too_far(truth, seed):
    samples = laplace_samples(np.tile(truth, (20, 1)), np.random.default_rng(seed))
    assert iou(samples, truth).min() >= MIN_SAMPLE_OVERLAP and samples[:, 2:].min() >= 2
    assert len(np.unique(samples, axis=0)) > 15


def test_runs_start_apart_and_are_averaged():
    starts = []

    def stay(owners, states):
        starts.extend(map(tuple, states[:, :4]))
        return np.full(len(owners), TERMINATE)

    ends, accepted = correct(place, BOX, always(stay), RefinerSettings(), np.random.default_rng(0))
    assert len(set(starts)) == 3 and accepted.all() and np.allclose(ends, BOX)


def test_a_box_fails_when_any_run_reaches_the_step_limit():
    calls = []

    def last_run_never_ends(owners, states):
        calls.append(len(owners))
        return np.where(np.arange(len(owners)) == len(owners) - 1, 0, TERMINATE)

    policy, rng = always(last_run_never_ends), np.random.default_rng(0)
    _, accepted = correct(place, np.tile(BOX, (2, 1)), policy, RefinerSettings(), rng)
    assert accepted.tolist() == [True, False] and calls == [6] + [1] * 99


def test_a_loop_is_kicked_five_pixels():
    def dither(owners, states):
        is_home = np.abs(states[:, :2] - BOX[:, :2]).max(1) < 2
        return np.where(is_home, np.where(states[:, 4] == 1, 1, 0), TERMINATE)

    settings = RefinerSettings(runs=1)
    ends, accepted = correct(place, BOX, always(dither), settings, np.random.default_rng(0))
    assert accepted.all() and 4.3 < np.linalg.norm(ends - BOX) < 5.7


def test_wrong_boxes_on_the_scene_improve_and_good_ones_stay_good(images, boxes):
    refiner, rng = Refiner(), np.random.default_rng(0)
    for spread, gain in ((0.15, 0.03), (0.025, -0.01)):
        changes = []
        for image, truth in zip(images, boxes, strict=True):
            given = truth + rng.normal(0, spread, (1, 4)) * truth[[2, 3, 2, 3]]
            changes.append(iou(refiner.refine(image, given), truth) - iou(given, truth))
        assert np.mean(changes) > gain


def test_unusable_boxes_pass_through_among_good_ones(images, boxes):
    bad = [
        (np.nan, 1, 9, 9),
        (5, 5, 0, 0),
        (50, 50, -20, 20),
        (900, 0, 50, 50),
        (0, 0, 1e30, np.inf),
    ]
    given = np.array([*bad, boxes[0] + (20, 0, 0, 0)])
    kept, refined = given.copy(), Refiner().refine(images[0], given, range(6))
    np.testing.assert_array_equal(refined[:5], kept[:5])
    np.testing.assert_array_equal(given, kept)
    assert iou(refined[5], boxes[0]) > iou(kept[5], boxes[0]) + 0.05


def test_what_is_hidden_stays_in_the_box(images, boxes):
    x, y, width, height = boxes[0]
    (cut_off,) = Refiner().refine(images[0][:, int(x) + 50 :], [(-50, y, width, height)], [1])
    (half_seen,) = Refiner().refine(images[0], [(x, y, width, 1.8 * height)], [1])
    assert cut_off[0] == -50 and half_seen[3] > 1.5 * height


@pytest.fixture(scope="module")
def refiner():
    return Refiner()


@given(boxes=st.lists(sane_boxes, max_size=3))
def test_no_box_moves_further_out_of_the_image(refiner, images, boxes):
    refined = refiner.refine(images[0][..., 1], boxes, range(len(boxes)))
    before, after = edges_of(np.reshape(boxes, (-1, 4))), edges_of(refined)
    assert refined.shape == (len(boxes), 4) and (refined[:, 2:] >= 2).all()
    assert (after[:, :2] >= before[:, :2].clip(max=0) - 1e-6).all()
    assert (after[:, 2:] <= before[:, 2:].clip(min=(640, 480)) + 1e-6).all()


@pytest.mark.parametrize(
    ("boxes", "ids", "cause"),
    [
        ([1, 2, 3, 4], None, r"\(N, 4\)"),
        ([["a"] * 4], None, "four numbers"),
        (BOX, [[1]], "one number or string"),
        (BOX, [1, 2], "1 boxes and 2 ids"),
        (np.ones((1001, 4)), None, "at most 1000"),
    ],
)
def test_unusable_arguments_are_refused(refiner, images, boxes, ids, cause):
    with pytest.raises(ValueError, match=cause):
        refiner.refine(images[0], boxes, ids)


def test_the_same_seed_gives_the_same_boxes_and_fine_tuning_changes_them(images, boxes, tmp_path):
    def run(profile):
        refiner = Refiner(profile)
        return [
            refiner.refine(i, [b + 9], [7]).tolist() for i, b in zip(images, boxes, strict=True)
        ]

    (tmp_path / "online.yaml").write_text("fine_tune_every: 10")
    plain, online = run("default"), run(tmp_path / "online.yaml")
    assert plain == run("default") and online == run(tmp_path / "online.yaml")
    assert plain[:9] == online[:9] and plain[10:] != online[10:]


def new_agents(**settings):
    def hidden(states):
        return np.column_stack([states[:, :4] - BOX, np.full(len(states), 5)]).astype(np.float32)

    return Agents(hidden, np.zeros((13, 5), np.float32), RefinerSettings(**settings))


def test_fine_tuning_teaches_only_the_targets_own_agent():
    agents, rng = new_agents(fine_tune_every=1, online_rate=0.5), np.random.default_rng(0)
    for _ in range(150):
        both = agents.of_frame(["taught", "rejected"])
        agents.fine_tune(both, place, np.tile(BOX, (2, 1)), np.array([True, False]), rng)
    too_far_right = np.tile(np.append(BOX + np.array([8, 0, 0, 0]), np.zeros(130)), (2, 1))
    taught, rejected = agents.values(both)(np.arange(2), too_far_right)
    assert taught[ACTIONS.names.index("left")] > taught[ACTIONS.names.index("right")] + 0.1
    assert not rejected.any()


def test_agents_are_capped_and_expire():
    agents = new_agents(fine_tune_every=10, max_agents=20, forget_after=5)
    assert agents.of_frame([None, "", -1, 3, 3]) == [None] * 5
    for first in range(0, 10_000, 50):
        agents.of_frame(range(first, first + 50))
    assert len(agents) == 20
    kept = [agents.of_frame([9999])[0] for _ in range(5)]
    assert len(agents) == 1 and kept[0] is kept[-1]


def test_the_paper_profile_has_the_papers_numbers_and_says_how_to_get_weights():
    paper = load_settings("paper")
    assert (paper.discount, paper.replay_size, paper.batch_size) == (0.9, 1000, 100)
    assert (paper.learning_rate, paper.fine_tune_every, paper.max_steps) == (1e-6, 10, 100)
    with pytest.raises(ValueError, match="adnet train refiner"):
        Refiner("paper")


def test_the_cpu_path_does_not_import_torch():
    code = (
        "import sys, adnet_ros.refiner as r; r.Refiner(device='cpu'); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
