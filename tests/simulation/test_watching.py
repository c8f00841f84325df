"""An onlooker divides a run's chunks, and changes nothing."""

import numpy as np
import pytest

import grouser
from grouser.recording.watching import watched_by


class Fidget:
    """An onlooker that looks after every few steps, and counts the samples that the recorder stores."""

    cpu_seconds = 0.0

    def __init__(self, steps):
        self.steps, self.looks, self.samples = steps, 0, 0

    def attend(self, model, recorder, audit):
        def count(values):
            self.samples += len(next(iter(values.values())))

        def divide(steps, step):
            for first in range(0, steps, self.steps):
                yield min(self.steps, steps - first)
                recorder.drain()
                self.looks += 1

        recorder.on_samples = count
        return divide


@pytest.mark.parametrize(
    ("arguments", "keys", "steps"),
    [
        (("carrier", "steer"), {"speed": 3, "duration": 0.6, "soil": "dry-sand"}, 37),
        # With parts of one step, one of them ends at the very tick at which the distance is passed.
        (("carrier", "straight"), {"speed": 3, "distance": 0.2}, 1),
        (("carrier", "straight"), {"speed": 3, "until": "distance > 0.5 m", "tracks": "band"}, 3),
        (("capstan",), {}, 37),
    ],
)
def test_a_watched_run_is_the_same_bit_for_bit(arguments, keys, steps):
    plain = grouser.run(*arguments, **keys)
    with watched_by(onlooker := Fidget(steps)):
        watched = grouser.run(*arguments, **keys)
    assert onlooker.looks > 10 and onlooker.samples >= len(plain.series.time)
    assert watched.series.equals(plain.series)
    assert watched.summary | {"cpu_time": 0} == plain.summary | {"cpu_time": 0}
    assert plain.ruts is None or np.array_equal(*(np.sort(run.ruts.depth) for run in (plain, watched)))
