"""The monitor's three questions and its remaining life, without any weights."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearing_tf.rul.monitor.alarm import STRONGEST, Cusum, choose_test, first_alarms
from bearing_tf.rul.monitor.channel import Channel
from bearing_tf.rul.monitor.remaining import RemainingLife
from bearing_tf.rul.monitor.signature import DECIBELS
from bearing_tf.rul.monitor.trust import Reading, measure
from bearing_tf.rul.monitor.ways import SETTLED, Ways

RNG = np.random.default_rng(0)
TIMES_S = np.arange(2560) / 25_600


def flaw(signal):
    return measure([signal[:, None]], 25_600)[0].readings[0].flaw


@pytest.mark.parametrize("hertz", [50, 60, 49.9])
def test_hum_is_not_trusted_but_a_loud_shaft_is(hertz):
    noise = 0.05 * RNG.normal(size=2560)
    hum = np.sin(2 * np.pi * hertz * TIMES_S + 1) + 0.3 * np.sin(6 * np.pi * hertz * TIMES_S)
    assert "mains hum" in flaw(hum + noise)
    assert flaw(np.sin(2 * np.pi * 29.5 * TIMES_S) + noise) is None


def at_level(decibels):
    return np.full((32, 3), [decibels / DECIBELS, 0.8, 0.2], np.float32)


def test_a_way_of_running_is_learned_only_if_it_lasts_and_is_no_stop():
    ways = Ways()
    for _ in range(100):
        ways.try_out(at_level(0))
    ways.ways[0].known = True
    for decibels, settles in ((20, True), (-10, True), (-30, False)):
        tried = [ways.may_settle(ways.try_out(at_level(decibels))) for _ in range(200)]
        assert tried == [False] * (SETTLED - 1) + [settles] * (201 - SETTLED)
    assert ways.nearest(at_level(1)) == (ways.ways[0], pytest.approx(1))


@given(st.lists(st.floats(-12, 12), min_size=1, max_size=60), st.floats(0, 2), st.floats(7.5, 15))
def test_the_running_test_and_the_closed_form_agree(evidence, slack, limit):
    test = Cusum(slack, limit)
    raised = [test.update(each) for each in evidence]
    assert first_alarms(np.array(evidence)[:, None], slack, [limit]) == [*raised, True].index(True)


def test_an_alarm_needs_two_snapshots_and_outlasts_a_lull():
    test = Cusum(2, STRONGEST + 0.5)
    said = [test.update(each) for each in (99, -99, 99, 99, 99, -99, -99, 0, -99)]
    assert said == [False] * 3 + [True] * 5 + [False]


def test_the_chosen_slack_lies_between_a_burst_and_a_fault():
    evidence = np.repeat([-5.0, 2, -5, 6], [100, 30, 100, 20])[:, None]
    assert 2 <= choose_test([(evidence, 229)], [0, 1, 2, 3, 4, 6, 7])[0] <= 4


def test_remaining_life_recovers_a_known_law():
    rise = RNG.uniform(0, 3, 4000)
    remaining = np.expm1(5 - rise + RNG.normal(0, 0.5, 4000))
    model = RemainingLife.fit(pd.DataFrame({"rise": rise}), remaining, np.arange(4000) // 100)
    assert (model.intercept, model.weights["rise"], model.spread) == pytest.approx(
        (5, -1, 0.5), abs=0.04
    )
    left = np.expm1(RNG.normal(4, 0.5, 100_000))
    estimate = model.estimate({"rise": 1, "age": 30}, step_s=10)
    assert estimate.relative_rul == pytest.approx(np.mean(left / (left + 30)), abs=0.01)
    assert estimate[1:] == pytest.approx(10 * np.quantile(left, [0.5, 0.05, 0.95]), rel=0.07)


def test_faint_evidence_does_not_clear_an_alarm():
    test = Cusum(slack=2, limit=8)
    assert [test.update(each) for each in [9, 9] + [0.5] * 50][1:] == [True] * 51


def test_lone_knocks_never_become_a_way_of_running_but_short_shifts_do():
    def ways_after(pattern):
        channel = Channel(Cusum(2, 8), Cusum(2, 8))
        for level in [0] * 20 + pattern * 30:
            signature = np.zeros((32, 3), np.float32) + np.float32([level, 0, 0])
            channel.update(Reading(signature, None, False), lambda contrast: -5)
        return sum(way.known for way in channel.ways.ways)

    assert (ways_after([0, 0, 2]), ways_after([0, 0, 2, 2, 2])) == (1, 2)
