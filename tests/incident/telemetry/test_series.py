import math
import random
from datetime import UTC, datetime, timedelta

import pytest

from relay.core.telemetry import Matrix, Series, Window
from relay.incident.telemetry.metrics import reduce_series
from relay.incident.telemetry.shifts import find_shift

START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def read(**named):
    """A point a minute from 09:00. None is a missing point."""
    series = [
        Series(
            {"__name__": name, "env": "prod"},
            [(START.timestamp() + 60 * place, value) for place, value in enumerate(values) if value is not None],
        )
        for name, values in named.items()
    ]
    minutes = max(map(len, named.values()), default=60) - 1
    return reduce_series("q", Matrix(series), Window(START, START + timedelta(minutes=max(minutes, 1))), 60)


def noisy(values, deviation, seed=1):
    chance = random.Random(seed)
    return [value + chance.gauss(0, deviation) for value in values]


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ([2] * 40 + [50] * 20, "rose at 09:40 from 2 to 50 (25x); not back"),
        (
            [70 + place // 2 + 12 * (place % 3 == 0) for place in range(48)],
            "swings, but creeps up: about 76.5, then 82.5, then 88.5, then 94.5",
        ),
        ([2] * 5 + [50] * 55, "rose at 09:05 from 2 to 50 (25x); not back"),
        ([2] * 59 + [50], "rose at 09:59 from 2 to 50 (25x); not back"),
        ([2] * 20 + [50] * 10 + [2] * 30, "rose at 09:20 from 2 to 50 (25x); back since 09:30"),
        ([2] * 40 + [50] + [2] * 19, "spiked at 09:40 from 2 to 50 (25x); back since 09:41"),
        ([300] * 40 + [0] * 20, "fell at 09:40 from 300 to 0; not back"),
        ([0] * 40 + [7] * 20, "rose at 09:40 from 0 to 7; not back"),
        ([-5] * 40 + [-20] * 20, "fell at 09:40 from -5 to -20; not back"),
        ([0.9999] * 40 + [0.99] * 20, "fell at 09:40 from 0.9999 to 0.99; not back"),
        ([1] * 40 + [0.99] * 20, "fell at 09:40 from 1 to 0.99 (-1%); not back"),
        ([10] * 30 + list(range(11, 41)), "rose gradually from 10 to 40 (4x) between 09:30 and 09:59; not back"),
        (list(range(100, 160)), "with no flat start: look further back for the onset"),
        ([10, 20, 30, 40, 50, 60, 70], "rose gradually from 10 to 70 (7x)"),
        ([100] * 20 + list(range(110, 410, 10)) + [20] * 10, "now below its baseline, at 20"),
        ([1] * 30 + [9] * 5 + [1] * 5 + [9] * 5 + [1] * 15, "left its baseline 2 times; back since 09:45"),
        ([90, 80] + [4] * 58, "was 90 at 09:00, too early in the range for a baseline; about 4 since 09:02"),
        ([5] * 20 + [None] * 10 + [5] * 30, "at 5; no data from 09:20 until 09:30"),
        ([5] * 40 + [None] * 20, "at 5; no data since 09:40"),
        ([None] * 40 + [5] * 20, "at 5; no data before 09:40"),
        ([5] * 40 + [math.nan] * 20, "at 5; NaN since 09:40"),
        ([5] * 40 + [math.inf] * 20, "at 5; infinite since 09:40"),
        ([2] * 30 + [math.nan] + [2] * 9 + [50] * 20, "rose at 09:40 from 2 to 50 (25x); not back"),
        ([math.nan] * 60, "no finite value"),
        ([1, 1, 9], "too few points for a baseline: 1 at 09:00, 1 at 09:01, 9 at 09:02"),
        ([7], "Flat: at 7."),
        ([0] * 60, "Flat: at 0."),
        ([1, 1, 1, 1, 9] * 12, "Flat: about 1 (1 to 9)."),
    ],
)
def test_each_shape_is_said_as_an_engineer_would(values, said):
    assert said in read(errors=values).text


def test_the_first_to_move_leads_and_the_flat_share_a_line():
    reading = read(
        latency=[80] * 43 + [900] * 17,
        traffic=noisy([500] * 60, 10),
        pool=[5] * 40 + [50] * 20,
        disk=[3] * 60,
        cpu=[50] * 20 + [55] * 40,
    )
    assert reading.text.splitlines() == [
        '5 series, all {env="prod"}, 2026-03-02 09:00 to 09:59 UTC, a point every 1 min.',
        "First to move: pool, 3 min before the next.",
        "- pool: rose at 09:40 from 5 to 50 (10x); not back",
        "- latency: rose at 09:43 from 80 to 900 (11x); not back",
        "- cpu: rose at 09:20 from 50 to 55 (+10%); not back",
        "Flat: traffic about 501; disk at 3.",
    ]
    assert reading.onset == START + timedelta(minutes=40)


def test_a_silence_that_all_share_is_said_once():
    reading = read(a=[None] * 30 + [1] * 30, b=[None] * 30 + [2] * 30)
    assert "None has data before 09:30.\nFlat: a at 1; b at 2." in reading.text
    assert reading.onset is None


def test_a_raw_counter_gets_a_hint_and_no_onset():
    reading = read(requests_total=list(range(1000, 7000, 100)))
    assert "ask for its rate()" in reading.text
    assert reading.onset is None


def test_many_series_make_a_short_text_that_keeps_the_first_and_the_largest():
    many = {f"pod{n}": [10] * 40 + [20] * 20 for n in range(198)}
    text = read(**many, early=[10] * 30 + [20] * 30, huge=[10] * 50 + [9000] * 10).text
    assert len(text) < 1500
    assert "- early: rose" in text
    assert "- huge: rose" in text


def wander(chance, count):
    """As a rate over five minutes does."""
    raw = [chance.gauss(100, 20) for _ in range(count + 4)]
    return [sum(raw[place : place + 5]) / 5 for place in range(count)]


@pytest.mark.parametrize("count", [30, 60, 240])
@pytest.mark.parametrize(
    "noise",
    [
        lambda chance, count: [chance.gauss(100, 15) for _ in range(count)],
        lambda chance, count: [chance.random() for _ in range(count)],
        wander,
    ],
)
def test_noise_alone_is_rarely_an_onset(noise, count):
    shifts = [find_shift(noise(random.Random(seed), count)) for seed in range(100)]
    assert sum(bool(shift and not shift.slight) for shift in shifts) <= 5


@pytest.mark.parametrize(
    ("values", "deviation", "onset", "within"),
    [
        ([100] * 80 + [200] * 40, 10, 80, 1),
        ([100] * 15 + [200] * 105, 10, 15, 1),
        ([100] * 80 + [145] * 40, 10, 80, 3),
        ([100] * 80 + [0] * 40, 5, 80, 1),
        ([100] * 60 + list(range(102, 222, 2)), 5, 60, 6),
        ([500 + max(0, minute - 60) for minute in range(240)], 5, 60, 10),
    ],
)
def test_the_onset_is_found_through_noise(values, deviation, onset, within):
    shifts = [find_shift(noisy(values, deviation, seed)) for seed in range(50)]
    assert sum(bool(shift and abs(shift.onset - onset) <= within) for shift in shifts) >= 46


def test_any_values_can_be_read():
    for seed in range(400):
        chance = random.Random(seed)
        pool = chance.sample([0, 0, 1, -1, 0.5, 100, 1e18, 1e-12, math.nan, math.inf, None], chance.randint(1, 4))
        values = [3] + [
            value for _ in range(chance.randint(0, 12)) for value in [chance.choice(pool)] * chance.randint(1, 9)
        ]
        reading = read(x=values)
        assert len(reading.moved) + len(reading.flat) == 1
        assert len(reading.text) < 500


def test_a_slow_burn_in_sparse_readings_is_not_called_flat():
    reading = read(disk=[value for level in (62, 69, 77, 84) for value in [level] * 5 + [None] * 10])
    assert "62" in reading.text and "84" in reading.text and not reading.flat
