import numpy as np
import pytest
from got10k.experiments import ExperimentOTB
from got10k.utils.metrics import center_error, rect_iou
from hypothesis import given
from hypothesis import strategies as st

from adnet_ros.evaluation.replay import RUN
from adnet_ros.evaluation.scores import score, summarise

HERE, ELSEWHERE, ABSENT = [0, 0, 10, 10], [50, 50, 10, 10], [np.nan] * 4
TRACKING, UNCERTAIN, LOST = range(3)


def make_run(boxes, truth, states=TRACKING, labelled=1):
    run = np.zeros(len(boxes), RUN)
    run["frame"] = np.arange(len(boxes))
    run["time"], run["fresh"], run["labelled"] = run["frame"] / 10, 1, labelled
    run["box"], run["truth"], run["state"] = boxes, truth, states
    return run


def got10k_curves(boxes, truth):
    experiment = ExperimentOTB.__new__(ExperimentOTB)  # its constructor wants the data set
    experiment.nbins_iou, experiment.nbins_ce = 21, 51
    return experiment._calc_curves(rect_iou(boxes, truth), center_error(boxes, truth))


@given(st.integers(0, 10**6), st.integers(0, 6))
def test_auc_and_precision_equal_the_got10k_toolkit(seed, decimals):
    rng, pairs = np.random.default_rng(seed), []
    for length in rng.integers(1, 200, 3):
        truth = rng.uniform(5, 100, (length, 4)).round(decimals)
        noise = rng.normal(size=(length, 4)) * rng.choice([0, 3, 20], (length, 1))
        pairs.append(((truth + noise).clip(1).round(decimals), truth))
    ours = summarise([score(make_run(*pair)) for pair in pairs], np.ones(1))
    success, precision = (
        np.mean(c, 0) for c in zip(*(got10k_curves(*p) for p in pairs), strict=True)
    )
    assert ours.auc == pytest.approx(success.mean(), abs=1e-6)
    assert ours.precision == pytest.approx(precision[20], abs=1e-6)
    assert ours.precision_curve == pytest.approx(precision, abs=1e-6)


def test_long_term_scores_on_a_worked_example():
    frames = [
        (HERE, HERE, TRACKING),
        (HERE, ABSENT, TRACKING),  # wrong
        (HERE, ABSENT, LOST),
        (HERE, HERE, LOST),  # it returns
        (ELSEWHERE, HERE, TRACKING),  # wrong
        (HERE, HERE, TRACKING),  # found, two frames on
        (HERE, ABSENT, UNCERTAIN),
        (HERE, HERE, LOST),  # it returns, and leaves before it is found
        (HERE, ABSENT, LOST),
    ]
    scores = score(make_run(*zip(*frames, strict=True)))
    assert (scores.long_term_precision, scores.long_term_recall) == (2 / 4, 2 / 5)
    assert scores.f_score == pytest.approx(4 / 9)
    assert (scores.wrong_target_frames, scores.returns, scores.returns_found) == (2, 2, 1)
    assert (scores.frames_to_find, scores.seconds_to_find) == pytest.approx((2, 0.2))
    assert scores.auc == pytest.approx(4 / 5 * 20 / 21)


def test_unlabelled_frames_do_not_count():
    scores = score(make_run([HERE, ELSEWHERE, HERE], [HERE, ABSENT, HERE], labelled=[1, 0, 1]))
    assert (scores.frames, scores.labelled_frames) == (3, 2)
    assert (scores.precision, scores.wrong_target_frames, scores.returns) == (1, 0, 0)


def test_without_truth_there_are_states_and_timing():
    run = make_run([HERE] * 4, ABSENT, [TRACKING, TRACKING, UNCERTAIN, LOST], labelled=0)
    run["seconds"] = [0.1, 0.001, 0.002, 0.003]
    scores = score(run)
    assert scores.auc is None and (scores.tracking_share, scores.lost_share) == (0.5, 0.25)
    assert (scores.init_ms, scores.mean_ms) == pytest.approx((100, 2))
