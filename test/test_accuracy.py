"""The floor under the shipped tracker's accuracy. Raise it when the tracker improves."""

from adnet_ros.evaluation.bench import Bench
from adnet_ros.evaluation.layouts import find_sequences
from adnet_ros.evaluation.sequences import Selection
from adnet_ros.tracker import Tracker

CLIPS = ("Bird2", "BlurBody", "Crossing", "David", "DragonBaby", "Subway", "Surfer", "Woman")
AUC_FLOOR = 0.73


def test_auc_on_otb_clips_is_above_the_floor(data):
    bench = Bench({"default": Tracker()}, starts=1)
    for clip in CLIPS:
        bench.run(*find_sequences(data / "otb-dev" / clip, Selection()))
    standing = bench.standings["default"]
    assert standing.summary().auc >= AUC_FLOOR, standing.auc_by_sequence()
