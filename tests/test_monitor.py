import json
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import scipy.signal
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st

from bearing_tf.datasets import Rig, make_run
from bearing_tf.rul.monitor import FolderMonitor, Monitor, load_monitor_model
from bearing_tf.rul.monitor.duration import NETWORK_ERROR, DurationModel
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
    expected = ["learning"] * 20 + ["healthy"] * 50 + ["watch"] * 2 + ["degrading"] * 28
    assert [report.state for report in WHOLE] == expected
    assert WHOLE[50].relative_rul == 1
    assert WHOLE[50].rul_s is None
    assert WHOLE[-1].relative_rul < WHOLE[85].relative_rul < WHOLE[72].relative_rul < 1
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


def knocked(snapshots):
    snapshots[:, 1000:1100] += (
        20 * np.sin(np.arange(100))[:, None] * np.exp(-np.arange(100) / 30)[:, None]
    )
    return snapshots


@pytest.mark.parametrize(
    ("change", "rows", "state", "word"),
    [
        (knocked, slice(60, 62), "watch", "dB"),
        (lambda x: FAILING[-2:], slice(60, 62), "watch", "knock"),
        (lambda x: 0.02 * x, slice(60, 90), "no-data", "stopped"),
        (lambda x: x * [1, 0], slice(60, 90), "no-data", "channel 1 is flat"),
        (lambda x: x.clip(-0.4, 0.4), slice(60, 90), "no-data", "clipped"),
        (lambda x: x * np.nan, slice(60, 63), "no-data", "NaN"),
    ],
)
def test_passing_troubles(change, rows, state, word):
    said = reports(altered(rows, change))
    assert {each.state for each in said[rows]} == {state}
    assert word in said[rows.start].evidence
    assert {each.state for each in said[rows.stop :]} == {"healthy"}


@pytest.mark.parametrize(
    "change",
    [
        lambda x: 0.5 * x,
        lambda x: 1.5 * x,
        lambda x: 3 * x,
        lambda x: 10 * x,
        lambda x: scipy.signal.lfilter([2, 0.8], 1, x, axis=1),
        lambda x: make_run(len(x), None, rig=Rig(2400, 6000), seed=3).snapshots,
    ],
)
def test_a_lasting_step_is_noted_and_then_accepted(change):
    said = reports(altered(slice(63, None), change))
    assert {each.state for each in said[63:80]} == {"watch"}
    assert "stepped" in said[75].evidence
    assert "degrading" not in [each.state for each in said]
    assert said[-1].state == "healthy"


def test_a_fault_after_a_step_is_still_caught():
    snapshots = FAILING.copy()
    snapshots[40:] *= 2
    assert states(snapshots).index("degrading") == 72


def test_run_in_is_no_fault():
    assert set(states(HEALTHY * (1 + np.exp(-np.arange(140) / 25))[:, None, None])[-20:]) == {
        "healthy"
    }


def test_slow_wear_is_watched_and_fast_growth_is_an_alarm():
    assert "slow wear" in reports(HEALTHY * np.geomspace(1, 2, 140)[:, None, None])[-1].evidence
    growth = np.geomspace(1, 30, 50)[:, None, None]
    assert states(altered(slice(90, None), lambda x: x * growth))[-1] == "degrading"


@pytest.mark.parametrize("snapshots", [12, 20])
def test_a_load_that_rises_gently_is_no_alarm(snapshots):
    gain = np.interp(np.arange(140), [50, 50 + snapshots], [1, 2.5])
    assert "degrading" not in states(HEALTHY * gain[:, None, None])


@pytest.mark.parametrize("first", [HEALTHY[0, :900], np.vstack(HEALTHY[:2])])
def test_an_odd_first_snapshot_does_not_set_the_standard(first):
    assert states([first, *HEALTHY[:25]])[-1] == "healthy"


def test_a_machine_that_starts_up_during_learning():
    assert states(altered(slice(8), lambda x: 0.01 * x))[35:] == ["healthy"] * 105


def test_a_gap_is_said():
    monitor = new_monitor()
    said = [
        monitor.update(each, 10 * at + 9000 * (at >= 40)) for at, each in enumerate(HEALTHY[:42])
    ]
    assert [each.state for each in said[39:]] == ["healthy", "watch", "healthy"]
    assert "gap of 9,010 s" in said[40].evidence


def test_a_bearing_that_is_already_failing_is_not_called_healthy():
    worn = make_run(41, 0, impact_g=(6, 6)).snapshots[1:]
    assert "failing already" in reports(worn)[-1].evidence
    assert "healthy" not in states(worn)
    assert states(worn, healthy=(5, 14)) == ["learning"] * 15 + ["healthy"] * 25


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
    assert 42 <= [each.state for each in said].index("degrading") <= 45
    assert said[-1].rul_s is None
    assert "another kind of rig" in said[-1].evidence


def test_its_memory_is_bounded():
    monitor, sizes = new_monitor(), []
    for _ in range(3):
        list(map(monitor.update, HEALTHY))
        sizes.append(len(monitor.dumps()))
    assert sizes[2] < 1.01 * sizes[0]


def test_a_state_from_a_later_release_is_refused():
    with pytest.raises(ValueError, match="upgrade"):
        Monitor.loads('{"format_version": 99}')


def test_the_duration_posterior_matches_sampling():
    estimate = DurationModel(6.0, -0.5, 0.6).estimate(1.0, 100, 0.6, interval_s=1)
    durations_s = np.random.default_rng(0).lognormal(5.5, 0.6, 400_000)
    durations_s = durations_s[durations_s > 100]
    weights = scipy.stats.norm.pdf(1 - 100 / durations_s, 0.6, NETWORK_ERROR)
    left_s = np.quantile(
        durations_s - 100, [0.5, 0.05, 0.95], weights=weights, method="inverted_cdf"
    )
    assert estimate.relative_rul == pytest.approx(
        np.average(1 - 100 / durations_s, weights=weights), abs=0.005
    )
    assert estimate[1:] == pytest.approx(left_s, rel=0.02, abs=2)


def test_the_phm_score_halves_where_the_challenge_says():
    assert [phm_score([100], [each]) for each in (100, 105, 80, 110)] == [1, 0.5, 0.5, 0.25]


def write(folder, snapshots, first=0):
    folder.mkdir(exist_ok=True)
    for number, snapshot in enumerate(snapshots, first):
        np.save(folder / f"{number}.npy", snapshot)
    return FolderMonitor(folder, [0, 1], 25_600, 10, model=MODEL, poll_s=0.01)


OPTIONS = ("--columns", "0,1", "--sample-rate", "25600", "--interval", "10", "--json")


def test_a_folder_gives_the_same_as_one_by_one(command, tmp_path):
    write(tmp_path / "run", FAILING)
    (tmp_path / "run/.DS_Store").touch()
    _, out, err = command("monitor", tmp_path / "run", *OPTIONS, "--plot", tmp_path / "run.png")
    rows = json.loads(out)
    for name in ("snapshot", "state", "evidence", "rul_s"):
        assert [row[name] for row in rows] == [getattr(each, name) for each in WHOLE]
    assert "Left out 1" in err
    assert (tmp_path / "run.png").stat().st_size


def test_a_missing_or_damaged_file_keeps_its_place(tmp_path):
    folder = write(tmp_path / "run", HEALTHY[:30])
    (tmp_path / "run/22.npy").unlink()
    (tmp_path / "run/25.npy").write_bytes(b"")
    said = [report for _, report in folder.rows()]
    assert [each.snapshot for each in said if each.state == "no-data"] == [22, 25]
    assert said[-1].time_s == 290


def test_a_half_written_file_waits(tmp_path):
    folder = replace(write(tmp_path / "run", HEALTHY[:25]), state=tmp_path / "state")
    np.save(tmp_path / "run/25.npy", HEALTHY[25, :2500])
    assert len(list(replace(folder).rows())) == 25
    write(tmp_path / "run", HEALTHY[25:26], first=25)
    assert [report.state for _, report in folder.rows()][24:] == ["healthy"] * 2


def test_a_killed_follower_restarts_with_the_same_rows(command, tmp_path):
    write(tmp_path / "run", FAILING[:71])
    arguments = ["monitor", str(tmp_path / "run"), *OPTIONS]
    keep = ["--state", str(tmp_path / "state")]
    line = [sys.executable, "-m", "bearing_tf", *arguments, *keep, "--follow"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as follower:
        try:
            assert '"snapshot": 0' in follower.stdout.readline()
            write(tmp_path / "run", FAILING[71:80], first=71)
            assert any('"degrading"' in row for row in follower.stdout)
            write(tmp_path / "run", FAILING[80:], first=80)
            time.sleep(1.5)
        finally:
            follower.kill()
    assert command(*arguments, *keep)[1] == command(*arguments)[1]


def test_a_state_belongs_to_one_bearing(tmp_path):
    def kept(name, snapshots, **changes):
        return replace(write(tmp_path / name, snapshots), state=tmp_path / "state", **changes)

    list(kept("a", HEALTHY[:30]).rows())
    with pytest.raises(ValueError, match="each bearing its own"):
        list(kept("b", FAILING).rows())
    with pytest.raises(ValueError, match="past snapshot 10"):
        list(kept("a", [], reset_at=[10]).rows())
    (tmp_path / "a").rename(tmp_path / "moved")
    np.save(tmp_path / "moved/30.npy", 0 * HEALTHY[0])
    np.save(tmp_path / "moved/zero_cal_1.npy", HEALTHY[0])
    assert [report.state for _, report in kept("moved", []).rows()][29:] == ["healthy", "no-data"]


def test_another_file_is_never_overwritten_as_a_state(command, tmp_path):
    write(tmp_path / "run", HEALTHY[:2])
    (tmp_path / "thesis.txt").write_text("precious " * 100)
    status, _, err = command(
        "monitor", tmp_path / "run", *OPTIONS, "--state", tmp_path / "thesis.txt"
    )
    assert status == 1
    assert "not a monitor's state" in err
    assert (tmp_path / "thesis.txt").read_text() == "precious " * 100


def test_a_model_of_your_own_machine_gives_seconds(command, tmp_path):
    rig = Rig(sample_rate_hz=20_000)
    for seed, faulty in enumerate((20, 24, 28, 25)):
        run = make_run(70 + faulty, 69, rig=rig, interval_s=1, seed=seed)
        write(tmp_path / f"run{seed}", run.snapshots[..., 0])
    options = ("--sample-rate", 20_000, "--interval", 3600, "--json")
    runs = [tmp_path / f"run{seed}" for seed in range(3)]
    _, out, _ = command("train-monitor", *runs, *options, "--output", tmp_path / "own.keras")
    assert [row["onset_s"] for row in json.loads(out)] == [69 * 3600] * 3
    _, out, _ = command("monitor", tmp_path / "run3", *options, "--model", tmp_path / "own.keras")
    row = json.loads(out)[80]
    assert row["rul_low_s"] < 14 * 3600 < row["rul_high_s"] < 60 * 3600
