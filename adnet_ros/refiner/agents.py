"""An agent for each target: a last layer of its own, fine-tuned online (section 2.4)."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from adnet_ros.core.boxes import Array
from adnet_ros.refiner.environment import Sight, Values, Walkers, laplace_samples
from adnet_ros.refiner.experience import LAST_EPSILON, explore
from adnet_ros.refiner.settings import RefinerSettings

NO_IDS = (None, "", -1)
ONLINE_EPISODES, ONLINE_STEPS = 4, 12


@dataclass
class Agent:
    layer: Array
    seen_at: int = 0
    sightings: int = 0


class Agents:
    def __init__(
        self, hidden: Callable[[Array], Array], shared_layer: Array, settings: RefinerSettings
    ) -> None:
        self._hidden, self._shared_layer, self._settings = hidden, shared_layer, settings
        self._by_id: OrderedDict[Hashable, Agent] = OrderedDict()
        self._frame = 0

    def __len__(self) -> int:
        return len(self._by_id)

    def of_frame(self, ids: Sequence[Hashable]) -> list[Agent | None]:
        """None stands for the shared layer: a box without an id of its own has no past."""
        settings, counts = self._settings, Counter(ids)
        self._frame += 1
        agents = [
            self._sighted(each)
            if settings.fine_tune_every and each not in NO_IDS and counts[each] == 1
            else None
            for each in ids
        ]
        while self._by_id and (
            len(self._by_id) > settings.max_agents
            or next(iter(self._by_id.values())).seen_at <= self._frame - settings.forget_after
        ):
            self._by_id.popitem(last=False)
        return agents

    def _sighted(self, id: Hashable) -> Agent:
        agent = self._by_id.pop(id, None) or Agent(self._shared_layer.copy())
        agent.seen_at, agent.sightings = self._frame, agent.sightings + 1
        self._by_id[id] = agent
        return agent

    def values(self, agents: Sequence[Agent | None]) -> Values:
        if not any(agents):
            return self._shared_values
        return self._own_values(
            np.stack([each.layer if each else self._shared_layer for each in agents])
        )

    def _shared_values(self, _owners: Array, states: Array) -> Array:
        return self._hidden(states) @ self._shared_layer.T

    def _own_values(self, layers: Array) -> Values:
        return lambda owners, states: (layers[owners] @ self._hidden(states)[..., None])[..., 0]

    def fine_tune(
        self,
        agents: Sequence[Agent | None],
        sight: Sight,
        corrected: Array,
        accepted: Array,
        rng: np.random.Generator,
    ) -> None:
        """As in training, with each due target's accepted correction in place of the truth."""
        settings = self._settings
        due = {
            at: agent
            for at, agent in enumerate(agents)
            if agent and accepted[at] and agent.sightings % settings.fine_tune_every == 0
        }
        if not due:
            return
        layers = np.stack([each.layer if each else self._shared_layer for each in agents])
        owners, values = np.repeat(list(due), ONLINE_EPISODES), self._own_values(layers)
        walkers = Walkers(sight, owners, laplace_samples(corrected[owners], rng))
        episodes = explore(walkers, corrected[owners], values, LAST_EPSILON, settings, rng)
        for seen in islice(episodes, ONLINE_STEPS):
            hidden, taken = self._hidden(seen.states), (seen.owners, seen.actions)
            errors = seen.targets(values, self._shared_values, settings.discount)
            errors -= (layers[taken] * hidden).sum(1)
            rates = settings.online_rate / ONLINE_EPISODES / ((hidden**2).sum(1) + 1e-6)
            np.add.at(layers, taken, (rates * errors)[:, None] * hidden)
        for at, agent in due.items():
            agent.layer[:] = layers[at]
