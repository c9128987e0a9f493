import numpy as np
import pytest

torch = pytest.importorskip("torch")

from support import adnet, refusal

from adnet_ros.refiner import Refiner
from adnet_ros.refiner.environment import Walkers, laplace_samples
from adnet_ros.refiner.networks import EdgeNetwork, Pool5Network, QNetwork
from adnet_ros.refiner.settings import RefinerSettings
from adnet_ros.training import refiner_recipe
from adnet_ros.training.edge_losses import edge_stage
from adnet_ros.training.folder import TrainingFolder
from adnet_ros.training.loop import run_stage
from adnet_ros.training.q_learning import QLearning, epsilon_at
from adnet_ros.training.refiner_samples import load_objects


def curve(stage, folder, name):
    return [losses[name] for _, losses in run_stage(stage, folder / "checkpoint", 0)]


def test_epsilon_falls_as_in_the_paper():
    epochs = (0, 4.9, 5.1, 50.1, 90.1, 99)
    assert [epsilon_at(e / 100) for e in epochs] == pytest.approx([1, 1, 0.95, 0.5, 0.1, 0.1])


def test_q_learning_raises_the_greedy_reward(tmp_path):
    truth = np.array([0.0, 0, 40, 80])

    def episodes(count, rng):
        truths = np.tile(truth, (count, 1))
        starts = laplace_samples(truths, rng)
        return Walkers(lambda _, b: ((b - truth) / 5).astype("f"), np.arange(count), starts), truths

    torch.manual_seed(0)
    stage = QLearning(QNetwork(4, 32), episodes, RefinerSettings(), 400).stage()
    rewards = curve(stage, tmp_path, "reward")
    assert np.mean(rewards[:10]) < 0 and np.mean(rewards[-100:]) > 0.6


@pytest.mark.slow
def test_the_warm_start_lowers_its_error(mot_sequence, tmp_path):
    torch.manual_seed(0)
    stage = edge_stage(EdgeNetwork(), load_objects([mot_sequence]), 30, is_new=True)
    errors = curve(stage, tmp_path, "edges")
    assert np.mean(errors[-5:]) < errors[0] - 0.5


def test_real_errors_are_kept_beside_their_object(mot_sequence):
    objects = load_objects([mot_sequence], hold_back=0.2)
    assert (len(objects.sequences[0]), len(objects.held_back)) == (24, 6)
    for each in objects.held_back:
        np.testing.assert_allclose(
            (each.guesses - each.box) / each.box[2], [[0.35, 0, 0, 0]], atol=0.01
        )


@pytest.mark.slow
def test_the_command_trains_resumes_and_writes_a_profile(mot_sequence, tmp_path, images, boxes):
    arguments = ["train", "refiner", mot_sequence, "--out", tmp_path, "--steps", 3, "--q-steps", 30]
    assert "Unrefined" in adnet(*arguments).stdout and (tmp_path / "curves.png").exists()
    given = [boxes[0] + (20, 0, 0, 0)]
    refined = Refiner(tmp_path / "profile.yaml").refine(images[0], given, [1])
    assert abs(refined[0, 0] - boxes[0][0]) < 15
    assert "other data or options" in refusal(*arguments, "--seed", 1)
    assert "no sequence" in refusal("train", "refiner", tmp_path, "--out", tmp_path / "other")


@pytest.mark.slow
def test_the_papers_network_trains_and_runs(mot_sequence, tmp_path, monkeypatch, images, boxes):
    """On a trunk of random weights, which spares a download of 550 MB."""
    monkeypatch.setattr(refiner_recipe, "imagenet_weights", lambda _: Pool5Network().state_dict())
    (tmp_path / "short.yaml").write_text("network: pool5\nmax_steps: 2\nbatch_size: 4")
    plan = refiner_recipe.Plan(str(tmp_path / "short.yaml"), "", True, 0, 1, 0)
    folder = TrainingFolder(tmp_path, "q.safetensors", plan, False, lambda _, steps: list(steps))
    objects, device = load_objects([mot_sequence]), torch.device("cpu")
    refiner = Refiner(refiner_recipe.train_refiner(plan, objects, folder, device))
    assert refiner.settings.discount == 0.9
    assert np.abs(refiner.refine(images[0], [boxes[0]], [1]) - boxes[0]).max() <= 4
