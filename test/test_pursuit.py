import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adnet_ros.following.pursuit import STOP_BURST, Pursuit, PursuitSettings, on_floor

TICK = 1 / 30


class Drive:
    def __init__(self, **settings):
        self.reasons, self.now = [], 100.0
        settings = PursuitSettings(**{"camera_mount": (0,) * 6} | settings)
        self.pursuit = Pursuit(settings, self.reasons.append)
        self.pursuit.arm(self.now)

    def run(self, ticks, target=None):
        commands = []
        for _ in range(ticks):
            self.now += TICK
            if target is not None:
                self.pursuit.see(np.array(target), self.now)
            commands.append(self.pursuit.command(self.now))
        return commands


def test_a_camera_pitched_and_turned_on_the_base():
    pitch = math.radians(20)
    mount = (0.2, 0.1, 1.0, 0, pitch, math.pi / 2)
    np.testing.assert_allclose(
        on_floor(np.array([0, 0, 2]), mount), [0.2, 0.1 + 2 * math.cos(pitch)]
    )
    level_and_right = np.array([0.5, -3 * math.sin(pitch), 3 * math.cos(pitch)])
    np.testing.assert_allclose(on_floor(level_and_right, mount), [0.7, 3.1])


def test_without_a_mount_it_cannot_be_armed():
    with pytest.raises(ValueError, match="camera_mount"):
        Drive(camera_mount=())
    with pytest.raises(ValueError, match="radians"):
        Drive(camera_mount=(0, 0, 0, 0, 20, 90))


@given(st.lists(st.tuples(st.floats(-3, 3), st.just(0), st.floats(0.2, 9)), min_size=1, max_size=5))
def test_speed_and_acceleration_keep_their_limits(targets):
    drive = Drive(max_target_speed=50)
    commands = [(0, 0), *(command for target in targets for command in drive.run(20, target))]
    commands = np.array(commands[: -1 if not drive.reasons else 21])
    assert (commands[:, 0] >= 0).all() and (np.abs(commands) <= (0.7, 1.2)).all()
    assert (np.abs(np.diff(commands[1:], axis=0)) <= np.array([1, 3]) * TICK + 1e-9).all()


def test_it_turns_to_the_target_and_reverses_only_if_allowed():
    speed, turn = Drive().run(60, (-1, 0, 4))[-1]
    assert speed > 0.6 and turn > 0
    assert Drive().run(60, (0, 0, 0.6))[-1] == (0, 0)
    assert Drive(max_reverse_speed=0.2).run(60, (0, 0, 0.6))[-1] == pytest.approx((-0.2, 0))


def test_a_loss_gives_a_burst_of_zeros_and_silence_and_a_long_one_disarms():
    drive = Drive()
    assert drive.run(10) == [None] * 10
    drive.run(60, (0, 0, 4))
    after = drive.run(60)
    first_zero = after.index((0, 0))
    assert (first_zero + 1) * TICK < 0.3
    assert after[first_zero:] == [(0, 0)] * STOP_BURST + [None] * (60 - first_zero - STOP_BURST)
    assert 0 < drive.run(1, (0, 0, 4))[0][0] < 0.05 and not drive.reasons
    drive.run(100)
    assert drive.run(5, (0, 0, 4)) == [None] * 5 and "No pose came" in drive.reasons[0]


def test_a_jump_in_range_or_a_new_target_disarms_until_it_is_enabled_again():
    drive = Drive()
    drive.pursuit.change_target()
    assert drive.run(30, (0, 0, 2))[-1][0] > 0
    assert drive.run(9, (0, 0, 4))[STOP_BURST - 1 :] == [(0, 0)] + [None] * 4
    drive.pursuit.arm(drive.now)
    assert drive.run(9, (0, 0, 4))[-1][0] > 0
    drive.pursuit.change_target()
    assert drive.run(9, (0, 0, 4))[-1] is None
    assert drive.reasons == ["The range jumped by 2.0 m.", "There is a new target."]
