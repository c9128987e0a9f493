"""Deep Q-learning with replay (section 2.3 of the corrector's paper), for either network."""

import copy
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from adnet_ros.core.boxes import Array
from adnet_ros.core.torch_runtime import mixed_precision
from adnet_ros.refiner import views
from adnet_ros.refiner.environment import Walkers
from adnet_ros.refiner.experience import LAST_EPSILON, Transitions, explore
from adnet_ros.refiner.networks import QNetwork, RefinerNetwork
from adnet_ros.refiner.settings import RefinerSettings
from adnet_ros.training.loop import Stage
from adnet_ros.training.refiner_samples import Objects

EPOCHS, EPOCHS_PER_DROP, EPSILON_DROP = 100, 5, 0.05
TARGET_PERIOD = 50  # steps between copies to the target network
CROPS_PER_STEP, MAX_CROPS = 3, 50_000  # the bank of edge profiles grows with the training's length

# So many walkers on wrong boxes, and their true boxes.
Episodes = Callable[[int, np.random.Generator], tuple[Walkers, Array]]


def epsilon_at(progress: float) -> float:
    return max(LAST_EPSILON, 1 - EPSILON_DROP * (progress * EPOCHS // EPOCHS_PER_DROP))


class Replay:
    """The newest transitions."""

    def __init__(self, size: int) -> None:
        self._size, self._count = size, 0
        self._columns: list[Array] = []

    def add(self, new: Transitions) -> None:
        self._columns = self._columns or [
            np.zeros((self._size, *c.shape[1:]), c.dtype) for c in new
        ]
        rows = (self._count + np.arange(len(new.actions))) % self._size
        for column, values in zip(self._columns, new, strict=True):
            column[rows] = values
        self._count += len(rows)

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        rows = rng.integers(min(self._count, self._size), size=count)
        return Transitions(*(column[rows] for column in self._columns))


class QLearning:
    def __init__(
        self, q: QNetwork, episodes: Episodes, settings: RefinerSettings, steps: int
    ) -> None:
        self._q, self._episodes, self._settings, self._steps = q, episodes, settings, steps
        self._replay, self._device = Replay(settings.replay_size), q.last.weight.device
        self._target: QNetwork | None = None
        self._ongoing: Iterator[Transitions] = iter(())
        # A buffer, so that a resumed run goes on with its epsilon. The replay fills afresh.
        self._model = torch.nn.ModuleDict({"q": q})
        self._model.register_buffer("done", torch.zeros((), dtype=torch.int64))

    def stage(self) -> Stage:
        rate = self._settings.learning_rate
        return Stage("q-learning", self._steps, self._model, lambda _: rate, self._losses, True)

    def _losses(self, rng: np.random.Generator) -> dict[str, Tensor]:
        settings, done = self._settings, self._model.get_buffer("done")
        if self._target is None or done % TARGET_PERIOD == 0:
            self._target = copy.deepcopy(self._q)
        greedy_rewards = self._gather(epsilon_at(int(done) / self._steps), rng)
        done += 1
        batch = self._replay.sample(settings.batch_size, rng)
        online, older = (partial(self._values, each) for each in (self._q, self._target))
        targets = self._tensor(batch.targets(online, older, settings.discount)).float()
        values = self._q(self._tensor(batch.states)).gather(1, self._tensor(batch.actions)[:, None])
        return {
            "error": functional.mse_loss(values[:, 0], targets),
            "reward": targets.new_tensor(np.mean(greedy_rewards)),
        }

    def _gather(self, epsilon: float, rng: np.random.Generator) -> list[float]:
        settings, greedy_rewards = self._settings, list[float]()
        while len(greedy_rewards) < settings.new_transitions:
            if (new := next(self._ongoing, None)) is None:
                walkers, truths = self._episodes(settings.new_transitions, rng)
                values = partial(self._values, self._q)
                self._ongoing = explore(walkers, truths, values, epsilon, settings, rng)
            else:
                self._replay.add(new)
                greedy_rewards.extend(new.greedy_rewards)
        return greedy_rewards

    @torch.no_grad()
    def _values(self, q: QNetwork, _owners: Array, states: Array) -> Array:
        return q(self._tensor(states)).cpu().numpy()

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device)


def episodes_on(
    objects: Objects, network: RefinerNetwork, settings: RefinerSettings, steps: int
) -> Episodes:
    device = network.q.last.weight.device

    @torch.no_grad()
    def embed(patches: Array) -> Array:
        with mixed_precision(device):
            return (
                network.eval().embed(torch.from_numpy(patches).to(device))[0].float().cpu().numpy()
            )

    @cache
    def bank() -> tuple[Array, Array]:
        """The features are frozen and small, so each crop serves many episodes."""
        rng, count = np.random.default_rng(0), min(MAX_CROPS, steps * CROPS_PER_STEP)
        batches = (objects.crops(32, rng) for _ in range(0, count, 32))
        profiles, truths = zip(*((embed(crops), truths) for crops, truths in batches), strict=True)
        return np.concatenate(profiles), np.concatenate(truths)

    def from_bank(count: int, rng: np.random.Generator) -> tuple[Walkers, Array]:
        profiles, truths = bank()
        owners, starts = (
            rng.integers(len(truths), size=count),
            np.tile(views.BOX_IN_CROP, (count, 1)),
        )
        return Walkers(views.edge_sight(profiles), owners, starts), truths[owners]

    def from_images(count: int, rng: np.random.Generator) -> tuple[Walkers, Array]:
        drawn = [objects.draw(rng) for _ in range(count)]
        starts = np.array([each.wrong_box(rng) for each in drawn])
        view = views.pool5_view(embed, [each.image for each in drawn], starts)
        return Walkers(view.sight, np.arange(count), starts), np.array([d.box for d in drawn])

    return from_bank if settings.network == "edges" else from_images
