import itertools

import numpy as np
import pytest
import scipy.signal
import scipy.special
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st

from bearing_tf.datasets import Rig, make_run
from bearing_tf.fitting import infer
from bearing_tf.rul.monitor import Monitor, label_lives, load_monitor_model
from bearing_tf.rul.monitor.detector import SHIPPED, read_model
from bearing_tf.rul.monitor.signature import SHAPE, encode
from bearing_tf.rul.scores import phm_score

MODEL = load_monitor_model()
FAILING = make_run(100, 690, seed=1).snapshots  # snapshot 70 is the first faulty one
HEALTHY = make_run(140, None, seed=2).snapshots


def new_monitor(rate_hz=25_600, interval_s=10, **options):
    return Monitor(rate_hz, interval_s, model=MODEL, **options)


def reports(snapshots, **options):
    return list(map(new_monitor(**options).update, snapshots))


def states(snapshots, **options):
    return [report.state for report in reports(snapshots, **options)]


def altered(rows, change):
    snapshots = HEALTHY.copy()
    snapshots[rows] = change(snapshots[rows])
    return snapshots


WHOLE = reports(FAILING)


def test_a_life_from_learning_to_failure():
    expected = ["learning"] * 20 + ["healthy"] * 50 + ["watch"] + ["degrading"] * 29
    assert [report.state for report in WHOLE] == expected
    assert WHOLE[50].relative_rul == 1
    assert WHOLE[50].rul_s is None
    assert WHOLE[-1].relative_rul < WHOLE[85].relative_rul < WHOLE[72].relative_rul < 1
    assert (np.diff([each[5:7] for each in WHOLE[71:]], axis=0) <= 0).all()
    assert all(0 <= each.rul_low_s <= each.rul_s <= each.rul_high_s for each in WHOLE[72:])


@settings(max_examples=8)
@given(n=st.integers(0, 99), gain=st.sampled_from([0, 1, 30]))
def test_the_future_changes_nothing_and_neither_does_a_restart(n, gain):
    monitor = new_monitor()
    assert list(map(monitor.update, FAILING[:n])) == WHOLE[:n]
    restarted = Monitor.loads(monitor.dumps(), model=MODEL)
    assert list(map(restarted.update, FAILING[n:])) == WHOLE[n:]
    assert reports([*FAILING[:n], *gain * HEALTHY[:5]])[:n] == WHOLE[:n]


@pytest.mark.parametrize(("gain", "offset"), [(9.81, 0), (1e-4, 0), (1000, 32_768)])
def test_units_do_not_matter(gain, offset):
    other = reports(gain * FAILING.astype(float) + offset)
    assert [each.state for each in other] == [each.state for each in WHOLE]
    assert other[-1].relative_rul == pytest.approx(WHOLE[-1].relative_rul, abs=1e-3)


def test_the_numpy_detector_is_the_keras_network():
    contrasts = np.random.default_rng(0).normal(0, 0.5, (50, *SHAPE)).astype(np.float32)
    log_odds = scipy.special.logit(infer(MODEL, encode(contrasts)).astype(float)).mean(axis=1)
    np.testing.assert_allclose(read_model(SHIPPED)[1](contrasts), log_odds, rtol=0.02, atol=0.05)


@pytest.mark.parametrize(
    ("change", "rows", "state", "word"),
    [
        (lambda x: FAILING[-1:], slice(60, 61), "watch", "signs of damage"),
        (lambda x: 0.02 * x, slice(60, 90), "no-data", "stopped"),
        (lambda x: x * [1, 0], slice(60, 90), "no-data", "channel 1: the signal is flat"),
        (lambda x: x.clip(-0.4, 0.4), slice(60, 90), "no-data", "clipped"),
        (lambda x: x * np.nan, slice(60, 63), "no-data", "NaN"),
    ],
)
def test_passing_troubles(change, rows, state, word):
    said = reports(altered(rows, change))
    assert {each.state for each in said[rows]} == {state}
    assert word in said[rows.start].evidence
    assert {each.state for each in said[rows.stop + 5 :]} == {"healthy"}


@pytest.mark.parametrize(
    "change",
    [
        lambda x: 3 * x,
        lambda x: 10 * x,
        lambda x: scipy.signal.lfilter([3, 1.2], 1, x, axis=1),
    ],
)
def test_a_lasting_step_up_is_watched_until_it_is_accepted(change):
    snapshots = altered(slice(63, None), change)
    said = reports(snapshots)
    assert {each.state for each in said[63:]} == {"watch"}
    assert [said[at].evidence.partition("--accept ")[2] for at in (65, 67, 82)] == [
        "",
        "63:67",
        "63:82",
    ]
    assert said[-1].level_db == pytest.approx(said[65].level_db, abs=1)
    assert set(states(snapshots, accepted=[(63, 82)])[80:]) == {"healthy"}


def test_a_lighter_load_is_healthy():
    assert set(states(altered(slice(63, None), lambda x: 0.3 * x))[20:]) == {"healthy"}


@pytest.mark.parametrize(("count", "size"), [(2, 30), (10, 15), (10, 100), (40, 20)])
def test_spikes_of_one_sample_are_a_fault_of_the_sensor(count, size):
    snapshots, rng = HEALTHY[:60, :2048, 0].copy(), np.random.default_rng(0)
    for each in snapshots[30:50]:
        each[rng.choice(2048, count, replace=False)] = size * HEALTHY.std()
    said = reports(snapshots)
    assert [each.state for each in said[30:]] == ["no-data"] * 20 + ["healthy"] * 10
    assert "spikes" in said[30].evidence


def test_the_worst_channel_speaks():
    four = np.concatenate([HEALTHY[:100], HEALTHY[40:, :, :1], FAILING[..., :1]], axis=-1)
    assert states(four) == [each.state for each in WHOLE]
    assert reports(four)[-1].evidence.startswith("channel 3")


def test_slow_wear_on_another_rig_ends_in_an_alarm_after_few_changes():
    rig = Rig(2000, sample_rate_hz=20_000, resonance_hz=4500, damping=0.05)
    run = make_run(900, 1000, rig=rig, impact_g=(0.1, 6), samples=8192)
    said = states(run.snapshots[..., 0], rate_hz=20_000, interval_s=600)
    assert "degrading" not in said[:100]
    assert set(said[said.index("degrading") :]) == {"degrading"}
    assert len(list(itertools.groupby(said))) <= 12


def test_a_run_that_ends_with_a_stopped_machine_is_trained_on_without_that():
    runs = [make_run(100, 690, seed=seed) for seed in range(3)]
    runs[0].snapshots[-2:] = 0.05 * HEALTHY[:2]
    with pytest.warns(UserWarning, match="ends with 2 snapshot.* from number 98"):
        lives = label_lives(runs)
    assert [(life.onset_s, life.run.end_s) for life in lives] == [
        (690, 970),
        (690, 990),
        (690, 990),
    ]


def test_a_dead_channel_or_an_ever_changing_load_does_not_age_a_decline():
    assert reports(FAILING * [1, 0])[72].relative_rul > 0.7
    wandering = FAILING.copy()
    wandering[30:70] *= np.geomspace(2, 1e9, 40)[:, None, None]
    assert reports(wandering)[72].relative_rul > 0.4


@pytest.mark.parametrize("decibels", [8, 14, 30])
def test_a_stop_neither_withdraws_an_alarm_nor_ages_the_decline(decibels):
    stop = HEALTHY[:30] * 10 ** (-decibels / 20)
    said = reports([*FAILING[:85], *stop, *FAILING[85:]])
    assert all(
        each.state == "no-data" and "alarm still stands" in each.evidence for each in said[85:115]
    )
    assert [each[4:] for each in said[115:]] == [each[4:] for each in WHOLE[85:]]


@pytest.mark.parametrize("at", [70, 71, 85])
def test_a_gap_or_lost_snapshots_do_not_age_the_decline(at):
    late = np.arange(100) >= at
    said = list(
        map(new_monitor().update, FAILING, 10 * np.arange(100) + 30_000 * late, strict=True)
    )
    assert said[-1][4:] == WHOLE[-1][4:]
    monitor = new_monitor()
    list(map(monitor.update, FAILING[:at]))
    list(map(monitor.skip, ["lost"] * 400))
    assert list(map(monitor.update, FAILING[at:]))[-1][4:] == WHOLE[-1][4:]


def test_a_decline_that_outlives_its_countdown_says_so():
    last = reports([*FAILING, *make_run(120, 0, impact_g=(20, 20)).snapshots[1:]])[-1]
    assert (last.rul_s, last.relative_rul) == (0, 0)
    assert "overdue" in last.evidence


@pytest.mark.parametrize("fault", ["inner", "outer"])
def test_a_loud_fault_whose_impacts_run_together_is_never_healthy(fault):
    rig = Rig(resonance_hz=600, sample_rate_hz=2000)
    run = make_run(190, 1290, rig=rig, samples=8192, fault=fault, impact_g=(6, 20))
    assert "healthy" not in states(run.snapshots, rate_hz=2000)[130:]


def test_a_fault_after_a_step_is_still_caught():
    snapshots = FAILING.copy()
    snapshots[40:] *= 2
    assert states(snapshots).index("degrading") == 71


def test_run_in_is_no_fault():
    assert set(states(HEALTHY * (1 + np.exp(-np.arange(140) / 25))[:, None, None])[-20:]) == {
        "healthy"
    }


@pytest.mark.parametrize("snapshots", [12, 20])
def test_a_load_that_rises_gently_is_no_alarm(snapshots):
    gain = np.interp(np.arange(140), [50, 50 + snapshots], [1, 2.5])
    assert "degrading" not in states(HEALTHY * gain[:, None, None])


@pytest.mark.parametrize("first", [HEALTHY[0, :900], np.vstack(HEALTHY[:2])])
def test_an_odd_first_snapshot_does_not_set_the_standard(first):
    assert states([first, *HEALTHY[:25]])[-1] == "healthy"


def test_a_machine_that_starts_up_during_learning():
    assert states(altered(slice(8), lambda x: 0.01 * x))[20:] == ["healthy"] * 120


def test_a_gap_is_said():
    monitor = new_monitor()
    said = [
        monitor.update(each, 10 * at + 9000 * (at >= 40)) for at, each in enumerate(HEALTHY[:42])
    ]
    assert [each.state for each in said[39:]] == ["healthy", "watch", "healthy"]
    assert "gap of 9,010 s" in said[40].evidence


def test_uneven_times_and_one_early_file_are_no_gap():
    steps_s = np.random.default_rng(0).uniform(200, 1000, 140)
    steps_s[3] = 2
    said = list(map(new_monitor(interval_s=None).update, HEALTHY, np.cumsum(steps_s), strict=True))
    assert {each.state for each in said[20:]} == {"healthy"}


def test_a_bearing_that_is_already_failing_is_not_called_healthy():
    worn = make_run(41, 0, impact_g=(6, 6)).snapshots[1:]
    assert "failing already" in reports(worn)[-1].evidence
    assert "healthy" not in states(worn)
    assert states(worn, healthy=(5, 14)) == ["learning"] * 15 + ["healthy"] * 25


def test_a_named_period_with_no_usable_snapshot_vouches_for_nothing():
    worn = make_run(41, 0, impact_g=(6, 6)).snapshots[1:]
    assert "healthy" not in states([*0 * worn[:22], *worn], healthy=(0, 20))


def test_a_stop_that_is_part_of_the_baseline_still_ends_no_alarm():
    stop = 0.03 * HEALTHY[100:]
    last = reports([*HEALTHY[:14], *stop[:12], *FAILING[-10:], *stop[12:]])[-1]
    assert (last.state, "the alarm still stands" in last.evidence) == ("no-data", True)


def test_an_alarm_ends_at_any_load_of_the_baseline():
    life = [*HEALTHY[:10], *2.5 * HEALTHY[10:25], *FAILING[-5:], *HEALTHY[30:70]]
    assert (states(life)[29], states(life)[-1]) == ("degrading", "healthy")


def test_reset_after_a_repair():
    monitor = new_monitor()
    list(map(monitor.update, FAILING))
    monitor.reset()
    said = list(map(monitor.update, HEALTHY[:21]))
    assert (said[0].snapshot, said[0].state, said[-1].state) == (100, "learning", "healthy")


@pytest.mark.parametrize(
    ("rig", "samples", "fault"),
    [
        (Rig(2000, sample_rate_hz=20_000, resonance_hz=4500), 20_000, "outer"),
        (Rig(1200, sample_rate_hz=12_000, resonance_hz=4000, damping=0.05), 4096, "inner"),
        (Rig(3000, sample_rate_hz=51_200, resonance_hz=3000, damping=0.05), 8192, "ball"),
    ],
)
def test_another_rig_gets_an_alarm_but_no_seconds(rig, samples, fault):
    run = make_run(60, 390, rig=rig, samples=samples, fault=fault, seed=999)
    said = reports(run.snapshots[..., 0], rate_hz=rig.sample_rate_hz, interval_s=600)
    assert 41 <= [each.state for each in said].index("degrading") <= 48
    assert said[-1].rul_s is said[-1].relative_rul is None
    assert sum("trained on a different machine" in each.evidence for each in said) == 1


def test_its_memory_is_bounded():
    monitor, sizes = new_monitor(), []
    for _ in range(3):
        list(map(monitor.update, HEALTHY))
        sizes.append(len(monitor.dumps()))
    assert sizes[2] < 1.01 * sizes[0]


def test_a_state_from_a_later_release_is_refused():
    with pytest.raises(ValueError, match="upgrade"):
        Monitor.loads('{"format_version": 99}')


def test_the_phm_score_halves_where_the_challenge_says():
    assert [phm_score([100], [each]) for each in (100, 105, 80, 110)] == [1, 0.5, 0.5, 0.25]
