import pickle
import shutil

import pytest
from safetensors.numpy import load_file, save_file

from adnet_ros.core.settings import PROFILES
from adnet_ros.core.weights import header
from adnet_ros.tracker import Tracker
from adnet_ros.tracker.settings import load_settings


@pytest.fixture
def profile(tmp_path):
    for file in [*PROFILES.glob("default.*"), PROFILES / "paper.safetensors"]:
        shutil.copy(file, tmp_path)
    return tmp_path / "default.yaml"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("size_rat: 0.3", "did you mean size_rate"),
        ("size_rate: 7", r"size_rate is 7.*range: 0 to 1"),
        ("size_rate: .nan", "size_rate"),
        ("max_steps: many", "max_steps is 'many'"),
        ("size_rate: 0,5", "size_rate is '0,5'"),
        ("network: vgg", "choose from patch, shared_features"),
        ("network: patch\nsize_rate: 1", "size_rate is not a setting"),
        ("weights: paper.safetensors", "has network 'patch'"),
        ("- a list", "name: value"),
        ("a: [", "Cannot read the profile"),
        ("weights: nowhere.safetensors", "nowhere.safetensors"),
    ],
)
def test_a_bad_profile_names_the_cause(profile, text, message):
    profile.write_text(text)
    with pytest.raises(ValueError, match=message):
        Tracker(profile)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"profile": "defualt"}, "did you mean default"),
        ({"device": "gpu"}, "auto, cpu, cuda"),
        ({"threads": 0}, "threads"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_bad_argument_names_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        Tracker(**options)


def test_an_integer_serves_for_a_float_in_a_file_saved_on_windows(profile):
    profile.write_bytes(b"\xef\xbb\xbf# mine\r\nsize_rate: 1\r\n")
    assert load_settings(profile) == load_settings("default").model_copy(update={"size_rate": 1.0})


def test_weights_are_found_beside_their_profile(profile):
    assert load_settings(profile).weights == profile.with_suffix(".safetensors")


def test_a_pickle_is_refused_and_never_run(profile):
    marker = profile.with_name("ran")

    class Trap:
        def __reduce__(self):
            return open, (str(marker), "w")

    profile.with_suffix(".safetensors").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(ValueError, match="as safetensors"):
        Tracker(profile)
    assert not marker.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": "99"}, "format_version '99'"), ({"note": "new"}, "was not made from")],
)
def test_weights_of_another_format_or_with_stale_graphs_are_refused(profile, change, message):
    weights = profile.with_suffix(".safetensors")
    save_file(load_file(PROFILES / weights.name), weights, header("shared_features") | change)
    with pytest.raises(ValueError, match=message):
        Tracker(profile, device="cpu")


def test_a_profile_that_was_saved_with_the_confidence_names_opens_whole(tmp_path):
    names = ("keep", "follow", "return", "elsewhere", "calm", "learn")
    (tmp_path / "old.yaml").write_text("".join(f"{name}_confidence: 0.77\n" for name in names))
    settings = load_settings(tmp_path / "old.yaml")
    assert [getattr(settings, f"{name}_score") for name in names] == [0.77] * 6
