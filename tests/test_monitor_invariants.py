"""What must hold of the monitor after any sequence of events, and its use of a bearing's geometry."""

from functools import cache

import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

from bearing_tf.datasets import Rig, make_recording, make_run
from bearing_tf.rul.monitor import Monitor, load_monitor_model

MODEL = load_monitor_model()
HEALTHY = make_run(200, None, seed=2).snapshots[..., 0]
FAULTY = make_run(201, 0, impact_g=(12, 12), seed=3).snapshots[1:, :, 0]
NOISE = np.random.default_rng(0).normal(0, HEALTHY.std(), HEALTHY.shape)
SIGNALS = {
    "healthy": HEALTHY,
    "lighter": HEALTHY / 2,
    "stronger": 2 * HEALTHY,
    "rough": HEALTHY + scipy.signal.lfilter([4, -3], 1, NOISE),
    "faulty": FAULTY,
    "stopped": NOISE / 30,
    "idling": NOISE / 3,
    "clipped": HEALTHY.clip(-HEALTHY.std(), HEALTHY.std()),
    "dead": 0 * HEALTHY,
}
ABOVE, NO_EVIDENCE = (
    ("stronger", "rough", "faulty"),
    ("stopped", "idling", "clipped", "dead", "gap"),
)
MEASURED = {
    name: Monitor(25_600, model=MODEL).measure(list(each)) for name, each in SIGNALS.items()
}


def events(*names):
    return st.lists(st.tuples(st.sampled_from(names), st.integers(1, 150)), min_size=1, max_size=8)


ANY = events(*SIGNALS, "gap")


def replayed(sequence, **options):
    """The name of each snapshot's signal, its samples and its report, after a healthy start."""
    monitor, rows, time_s = Monitor(25_600, model=MODEL, **options), [], 0
    for name, count in [("healthy", 30), *sequence]:
        for _ in range(count * (name != "gap")):
            at, time_s = len(rows) % len(HEALTHY), time_s + 10
            rows.append((name, SIGNALS[name][at], monitor.report_on(MEASURED[name][at], time_s)))
        time_s += 1000 * count * (name == "gap")
    return rows


@settings(max_examples=40)
@given(ANY, st.sampled_from([None, (0, 25), (10, 29)]))
def test_a_signal_above_the_baseline_is_never_healthy_however_long_it_lasts(sequence, healthy):
    for name, _, report in replayed(sequence, healthy=healthy):
        if name in ABOVE:
            assert report.state in ("watch", "degrading")
            assert report.state == "degrading" or "--accept" in report.evidence


@given(ANY)
def test_levels_are_always_against_the_baseline(sequence):
    baseline_rms = np.sort(HEALTHY[:20].std(axis=1))[-3]
    for _, samples, report in replayed(sequence):
        if report.level_db is not None:
            expected_db = 20 * np.log10(samples.std() / baseline_rms)
            assert report.level_db == pytest.approx(expected_db, abs=1)


@settings(max_examples=40)
@given(events(*ABOVE, *NO_EVIDENCE))
def test_only_a_return_to_the_baseline_ends_an_alarm(sequence):
    *rows, (_, _, last) = replayed([("faulty", 10), *sequence, ("healthy", 30)])
    for _, _, report in rows[35:-29]:
        assert report.state == "degrading" or "the alarm still stands" in report.evidence
    assert last.state == "healthy"


@given(events("healthy", "lighter", "stronger", *NO_EVIDENCE))
def test_stops_and_changes_of_load_or_gain_leave_no_alarm(sequence):
    assert replayed([*sequence, ("healthy", 20)])[-1][2].state == "healthy"


@given(ANY)
def test_naming_the_healthy_period_changes_nothing_afterwards(sequence):
    named, default = (replayed(sequence, healthy=each) for each in ((0, 19), None))
    assert [row[2] for row in named] == [row[2] for row in default]


RIG = Rig(1800, sample_rate_hz=12_000, resonance_hz=3500)


@cache
def diagnosed(fault, impact_g):
    """Thirty snapshots of one second, measured with the speed and the geometry."""
    made = make_recording(fault, rig=RIG, impact_g=impact_g, duration_s=30, seed=int(10 * impact_g))
    return with_geometry().measure(list(made.signal.reshape(30, -1)))


def with_geometry(**options):
    return Monitor(12_000, 600, shaft_rpm=1800, orders=RIG.orders, model=MODEL, **options)


@pytest.mark.parametrize("healthy", [None, (0, 19)])
def test_a_bearing_that_is_damaged_from_the_start_is_never_healthy(healthy):
    said = list(map(with_geometry(healthy=healthy).report_on, diagnosed("outer", 2)))
    assert "healthy" not in [each.state for each in said]
    assert (said[-1].state, said[-1].fault) == ("degrading", "outer")
    assert "the baseline itself shows a defect on the outer race" in said[-1].evidence


def test_faint_fault_lines_give_an_early_warning_that_the_level_does_not():
    faint = diagnosed("outer", 0.8)
    said = list(map(with_geometry().report_on, [*diagnosed("healthy", 0), *faint]))
    assert {each.state for each in said[20:30]} == {"healthy"}
    assert max(each.level_db for each in said[30:]) < 1
    assert "healthy" not in [each.state for each in said[33:]]
    assert {(each.state, each.fault) for each in said[40:]} == {("degrading", "outer")}


@given(st.integers(0, 99), st.floats(0.2, 1.5))
def test_a_lasting_rise_of_8_db_in_a_faults_lines_alone_raises_the_alarm(seed, scatter_db):
    monitor, rng, said = with_geometry(), np.random.default_rng(seed), []
    for at, measured in enumerate(2 * diagnosed("healthy", 0)):
        (reading,) = measured.readings
        lines = {"inner": 5 + 8 * (at >= 30) + rng.normal(0, scatter_db)}
        reading = reading._replace(levels_db=reading.levels_db | lines)
        said.append(monitor.report_on(measured._replace(readings=[reading])))
    assert "degrading" not in [each.state for each in said[:30]]
    assert "healthy" not in [each.state for each in said[39:]]
    assert (said[-1].state, said[-1].fault) == ("degrading", "inner")


def test_the_faults_name_outlasts_snapshots_that_name_none_or_another():
    rough = make_recording("healthy", rig=RIG, duration_s=9, seed=7).signal
    unnamed = with_geometry().measure(list(9 * rough.reshape(9, -1)))
    parts = diagnosed("healthy", 0), diagnosed("outer", 2), unnamed, diagnosed("inner", 4)[:5]
    said = list(map(with_geometry().report_on, [each for part in parts for each in part]))
    assert {(each.state, each.fault) for each in said[35:]} == {("degrading", "outer")}
