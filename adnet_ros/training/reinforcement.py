"""REINFORCE on the real tracking loop (section 4.2), for either network and sparse labels too."""

import copy
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from adnet_ros.core.boxes import Array, iou
from adnet_ros.core.torch_runtime import EagerRuntime
from adnet_ros.tracker.engines import open_engine
from adnet_ros.tracker.loop import TargetLoop
from adnet_ros.tracker.protocol import Observation, TargetModel
from adnet_ros.tracker.settings import TrackerSettings
from adnet_ros.training.footage import Episode
from adnet_ros.training.loop import Stage

SUCCESS_OVERLAP = 0.7
EPISODES, ROLLOUTS = 2, 4  # in one step; of one episode


@dataclass(frozen=True)
class PolicyTraining:
    layers: tuple[str, ...]  # what is trained; never the confidence layer
    rate: float
    temperature: float
    simulation: dict[str, object]  # settings that turn off all that happens online


_UNAIDED = {"keep_score": 0, "redetect": False, "adapt_every": 0, "coast_frames": 0}
POLICIES = {
    "shared_features": PolicyTraining(
        ("actor", "gains", "history"),
        rate=5e-5,
        temperature=0.05,  # its logits are predicted gains, which are small
        simulation=_UNAIDED | {"online_share": 0, "scout_every": 0, "calm_score": 0},
    ),
    "patch": PolicyTraining(
        ("head.fc4", "head.fc5", "head.fc6", "head.history"),
        rate=1e-4,
        temperature=0.5,
        simulation=_UNAIDED | {"first_iterations": 0},
    ),
}
HISTORY_RATE_FACTOR = 3  # those weights start at zero
# The weight of staying near the starting policy. The reward is the same for any overlap above 0.7,
# so nothing else keeps boxes tight and walks short.
ANCHOR = 0.1

Decision = tuple[tuple[Array, ...], int]  # the policy's inputs, and the action that was drawn


def rewards_of(boxes: list[Array], labels: list[Array | None]) -> Array:
    """+1 or -1 for each frame. A frame without a label takes the next labelled frame's."""
    rewards, reward = np.zeros(len(boxes)), 0
    for at in reversed(range(len(boxes))):
        if (label := labels[at]) is not None:
            reward = 1 if iou(boxes[at], label) > SUCCESS_OVERLAP else -1
        rewards[at] = reward
    return rewards


@dataclass
class _Explorer:
    """A target's model, whose actions are drawn from the policy that is being trained."""

    model: TargetModel[Any]
    policy: EagerRuntime
    temperature: float
    rng: np.random.Generator
    frames: list[list[Decision]] = field(default_factory=list)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.model, name)

    def observe(self, image: Array, box: Array, failures: int, coasted: int) -> "_Exploration":
        self.frames.append([])
        return _Exploration(self.model.observe(image, box, failures, coasted), self)


@dataclass(frozen=True)
class _Exploration:
    observation: Observation
    explorer: _Explorer

    def __getattr__(self, name: str) -> Any:
        return getattr(self.observation, name)

    def action_logits(self, box: Array, history: Array) -> Array:
        """With Gumbel noise added, the walk's best action is a draw from the softmax."""
        explorer, inputs = self.explorer, self.observation.policy_inputs(box, history)
        logits = explorer.policy.run("act", *inputs)[0].ravel() / explorer.temperature
        noisy = logits + explorer.rng.gumbel(size=len(logits))
        explorer.frames[-1].append((inputs, int(noisy.argmax())))
        return noisy


def reinforcement_stage(
    network: nn.Module, settings: TrackerSettings, episodes: list[Episode], steps: int, threads: int
) -> Stage:
    """`settings` names the network's exported weights, whose frozen part runs in int8."""
    training = POLICIES[settings.network]
    simulated = settings.model_copy(update=training.simulation)
    engine, policy = open_engine(simulated, "cpu", threads, 0), EagerRuntime(network.cpu().eval())

    starting = copy.deepcopy(network).requires_grad_(False)

    def roll_out(episode: Episode, rng: np.random.Generator) -> tuple[list[list[Decision]], Array]:
        (first, *images), (box, *labels) = episode.images, episode.boxes
        assert box is not None
        explorer = _Explorer(engine.new_model(first, box), policy, training.temperature, rng)
        loop = TargetLoop(explorer, simulated, first, box)
        boxes = [np.array(loop.update(image).box) for image in images]
        return explorer.frames, rewards_of(boxes, labels)

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        weighted: list[tuple[Decision, float]] = []
        earned = []
        for at in rng.integers(len(episodes), size=EPISODES):
            rollouts, rewards = zip(
                *(roll_out(episodes[at], rng) for _ in range(ROLLOUTS)), strict=True
            )
            # The episode's rollouts are the baseline: most frames are simply easy or hard.
            advantages = rewards - np.mean(rewards, axis=0)
            earned += [np.mean(each) for each in rewards]
            for frames, gains in zip(rollouts, advantages, strict=True):
                for decisions, gain in zip(frames, gains, strict=True):
                    weighted += [(decision, gain) for decision in decisions]
        loss, drift = _policy_losses(network, starting, weighted, training.temperature)
        reward = torch.tensor(np.mean(earned), dtype=torch.float32)
        return {
            "policy": loss / len(earned),
            "drift": ANCHOR * drift / len(earned),
            "reward": reward,
        }

    def rate_of(name: str) -> float:
        factor = HISTORY_RATE_FACTOR if "history" in name else 1
        return training.rate * factor if name.startswith(training.layers) else 0

    return Stage("reinforcement", steps, network, rate_of, losses)


def _policy_losses(
    network: Any, starting: Any, weighted: list[tuple[Decision, float]], temperature: float
) -> tuple[Tensor, Tensor]:
    """The policy-gradient loss, and the KL divergence from the starting policy."""
    by_shape = defaultdict(list)
    for (inputs, action), advantage in weighted:
        by_shape[inputs[0].shape].append((*inputs, [action], [advantage]))
    loss = drift = torch.zeros(())
    for group in by_shape.values():
        columns = (torch.from_numpy(np.concatenate(column)) for column in zip(*group, strict=True))
        *batch, actions, advantages = columns
        now, before = (
            (each.act(*batch)[0].reshape(len(group), -1) / temperature).log_softmax(-1)
            for each in (network, starting)
        )
        loss = loss - (now.gather(1, actions[:, None])[:, 0] * advantages.float()).sum()
        drift = drift + functional.kl_div(now, before, reduction="sum", log_target=True)
    return loss, drift
