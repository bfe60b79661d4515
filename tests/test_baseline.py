"""The condition indicators, the comparison with a baseline, and the status."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from bearing_tf.datasets import Rig, make_machine, make_recording
from bearing_tf.diagnosis import diagnose
from bearing_tf.signals import BEARINGS, FAULTS
from bearing_tf.signals.indicators import Indicators, noise_floor

RIG = Rig(1750, orders=BEARINGS["6205"], damping=0.05, sample_rate_hz=12_000)
OPTIONS = ("--rpm", 1750, "--bearing", 6205, "--sample-rate", 12_000, "--json")
TIMES_S = np.arange(36_000) / 12_000


def made(fault="healthy", seed=1, gain_db=0, **changes):
    recording = make_recording(fault, rig=RIG, duration_s=3, seed=seed)
    return replace(recording, **{"signal": recording.signal * 10 ** (gain_db / 20)} | changes)


BASELINE = diagnose(made(seed=0))


def with_impacts(order, seed=1):
    pulses = 4 * np.cos(np.pi * order * 1750 / 60 * TIMES_S) ** 16
    recording = made(seed=seed)
    return replace(recording, signal=recording.signal + pulses * made(seed=seed + 9).signal)


def test_the_noise_floor_matches_scipy_and_ignores_tones():
    noise = scipy.signal.lfilter([1], [1, -0.6], np.random.default_rng(0).normal(size=240_000))
    tones = sum(5 * np.sin(2 * np.pi * hz * np.arange(240_000) / 12_000) for hz in (50, 2010, 3333))
    hertz, density = scipy.signal.welch(noise, 12_000, nperseg=480)
    expected = 10 * np.log10(pd.Series(density).groupby(hertz // 250).mean()[:21])
    np.testing.assert_allclose(noise_floor(noise + tones + 7, 12_000), expected, atol=0.6)


@given(gain_db=st.floats(-60, 60), rate_hz=st.sampled_from([8000, 25_600, 48_000]))
def test_the_floor_rises_by_the_gain_whatever_the_sample_rates(gain_db, rate_hz):
    def white(rate_hz, density_db):
        noise = np.random.default_rng(rate_hz).normal(size=2 * rate_hz)
        signal = noise * np.sqrt(rate_hz / 2) * 10 ** (density_db / 20)
        return Indicators(noise_floor(signal, rate_hz), {})

    rise = white(rate_hz, gain_db).rise_over(white(12_000, 0))
    assert rise.floor_db == pytest.approx(gain_db, abs=0.4)


@pytest.mark.parametrize(
    ("gain_db", "verdict", "status"),
    [(0, "healthy", "normal"), (9, "unsure", "check"), (16, "unsure", "alert")],
)
def test_a_rise_without_lines_is_a_change_and_names_no_fault(gain_db, verdict, status):
    found = diagnose(made(gain_db=gain_db), baseline=BASELINE)
    assert (found.verdict, found.status, found.faults) == (verdict, status, ())
    assert found.floor_rise_db == pytest.approx(gain_db, abs=0.3)
    assert abs(found.lines_rise_db) < 2
    assert ("misalignment" in found.reason) == (status != "normal")
    assert (found.probabilities["healthy"] == 0) == (status != "normal")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_an_alert_and_a_faulty_baseline_is_reported(fault):
    found = diagnose(made(fault), baseline=made(seed=0))
    assert (found.verdict, found.status, found.baseline_faults) == (fault, "alert", ())
    assert found.lines_rise_db > 12
    again = diagnose(made(fault, seed=2), baseline=found)
    assert (again.status, again.baseline_faults) == ("alert", (fault,))
    assert "The baseline itself shows a defect" in again.reason


def test_strong_impacts_of_no_fault_are_an_alert_unless_they_were_always_there():
    impacts = with_impacts(2.71)
    assert (diagnose(impacts).verdict, diagnose(impacts).status) == ("unsure", "alert")
    assert diagnose(impacts, baseline=BASELINE).status == "alert"
    same = diagnose(impacts, baseline=with_impacts(2.71, seed=2))
    assert (same.verdict, same.status, same.order) == (
        "unsure",
        "normal",
        pytest.approx(2.71, abs=0.01),
    )


def test_a_fall_is_not_the_same_as_no_change():
    weaker = replace(impacts := with_impacts(2.71), signal=impacts.signal / 10)
    found = diagnose(weaker, baseline=with_impacts(2.71, seed=2))
    assert (found.status, found.floor_rise_db) == ("check", pytest.approx(-20, abs=0.5))
    assert "down 20 dB" in found.summary


def test_units_are_converted():
    in_si = made(gain_db=20 * np.log10(9.80665), unit="m/s^2")
    assert abs(diagnose(in_si, baseline=made(seed=0, unit="g")).floor_rise_db) < 0.3


@pytest.mark.parametrize(
    ("baseline", "cause"),
    [
        (
            make_recording("healthy", rig=replace(RIG, shaft_rpm=900), duration_s=3),
            "changes with speed",
        ),
        (made(signal=np.random.default_rng(0).normal(0, 0.01, 36_000)), "too poor"),
        (made(unit="mm/s"), "too poor"),
        (made(unit="mg"), "only one of the two states its unit"),
    ],
)
def test_a_baseline_that_does_not_compare_is_not_used(baseline, cause):
    found = diagnose(made(), baseline=baseline)
    assert (found.floor_rise_db, found.status) == (None, "normal")
    assert cause in found.reason
    assert "not compared" in found.summary


def test_a_poor_signal_is_never_normal_by_being_unchanged():
    found = diagnose(made(signal=made().signal.clip(-0.7, 0.7)), baseline=BASELINE)
    assert (found.status, abs(found.floor_rise_db) < 1) == ("check", True)


@given(
    condition=st.sampled_from(["healthy", "rough", "mimic", *FAULTS]),
    seed=st.integers(0, 10_000),
    gain_db=st.floats(-25, 25),
)
def test_what_each_status_implies(condition, seed, gain_db):
    baseline = make_machine(condition, seed)
    louder = replace(baseline, signal=baseline.signal * 10 ** (gain_db / 20))
    found = diagnose(louder, baseline=baseline)
    if found.faults or (found.floor_rise_db or 0) > 16:
        assert found.status == "alert"
    if found.status == "normal":
        assert found.verdict == "healthy" or -8 < found.floor_rise_db < 4
        assert (found.floor_rise_db or 0) < 8
    assert (found.verdict == "healthy") <= (found.status == "normal")


@pytest.fixture
def surveyed(command, tmp_path):
    """Write the files and a manifest of them, and run the command."""
    for name, gain_db in {"a": 0, "b": 0, "c": 9, "d": 18}.items():
        np.save(tmp_path / f"{name}.npy", made(seed=ord(name), gain_db=gain_db).signal)

    def run(*lines):
        (tmp_path / "m.csv").write_text("\n".join(lines))
        status, out, err = command("diagnose", "--manifest", tmp_path / "m.csv", *OPTIONS)
        rows = json.loads(out)
        return (
            status,
            [(row["status"], row["baseline"] and row["baseline"][-5]) for row in rows],
            err,
        )

    return run


def test_the_earliest_recording_is_the_baseline_unless_one_is_named(surveyed):
    assert surveyed(
        "file,machine,date,baseline",
        "d.npy,Pump,2026-03-01,",
        "a.npy,pump,2026-01-01,",
        "c.npy,Pump,2026-02-01,",
        "d.npy,Pump,2026-04-01,c.npy",
        "d.npy,Fan,2026-04-01,",
    )[:2] == (
        0,
        [("alert", "a"), ("normal", None), ("check", "a"), ("check", "c"), ("normal", None)],
    )


def test_two_sensors_of_one_machine_are_not_compared_with_each_other(surveyed):
    rows = ["a.npy,Pump,2026-01-01,DE", "c.npy,Pump,2026-01-01,NDE", "d.npy,Pump,2026-02-01,NDE"]
    assert surveyed("file,machine,date,bearing_id", *rows)[1][2] == ("check", "c")
    status, found, err = surveyed("file,machine,date,remark", *rows)
    assert (status, found[2][1], "share the machine's earliest date" in err) == (1, None, True)


def test_a_lost_baseline_is_named_and_the_recording_is_still_judged(surveyed):
    status, rows, err = surveyed("file,baseline", "a.npy,z.npy", "d.npy,b.npy")
    assert (status, rows[1]) == (1, ("alert", "b"))
    assert "The baseline was not used" in err and "z.npy does not exist" in err


def test_a_baseline_is_read_with_the_settings_of_its_own_row(surveyed, tmp_path):
    np.save(tmp_path / "e.npy", scipy.signal.resample_poly(made(seed=0).signal, 4, 1))
    found = surveyed("file,sample_rate,baseline", "c.npy,,e.npy", "e.npy,48000,")
    assert found[1][0] == ("check", "e")


def test_the_option_compares_channel_with_channel_and_a_dead_one_loses_no_other(command, tmp_path):
    before = {"DE": made(seed=2).signal, "NDE": made(seed=3, gain_db=16).signal, "Z": made().signal}
    now = {"DE": made(gain_db=16).signal, "NDE": made(seed=4, gain_db=16).signal, "Z": 0}
    for name, table in (("before.csv", before), ("now.csv", now)):
        pd.DataFrame(table).to_csv(tmp_path / name, index=False)
    chosen = "--columns", "DE,NDE,Z", "--baseline", tmp_path / "before.csv"
    status, out, err = command("diagnose", tmp_path / "now.csv", *chosen, *OPTIONS)
    rows = json.loads(out)
    assert [(row["channel"], row["status"]) for row in rows] == [
        ("DE", "alert"),
        ("NDE", "normal"),
        ("Z", "check"),
    ]
    assert rows[0]["measured_rpm"] == pytest.approx(1750, abs=3)
    assert (status, "column Z that is flat" in err) == (1, True)


def test_with_no_geometry_a_fault_stays_an_alert_against_itself():
    first, second = (made("inner", seed, orders=None) for seed in (1, 2))
    assert [diagnose(first).status, diagnose(second, baseline=first).status] == ["alert"] * 2


def test_a_clear_fall_from_a_sound_baseline_is_not_healthy():
    found = diagnose(made(gain_db=-30), baseline=BASELINE)
    assert (found.verdict, found.status, "down 30 dB" in found.summary) == ("unsure", "check", True)


@pytest.mark.parametrize(
    "rows",
    [
        ['1.csv,"FE,DE",,', '2.csv,"DE,FE",1.csv,'],
        ["1.csv,DE,,", "2.csv,FE,1.csv,"],
        ['1.csv,"FE,DE",,2026-01-01', '2.csv,"DE,FE",,2026-02-01'],
    ],
)
def test_channels_are_paired_by_name(command, tmp_path, rows):
    for number in (1, 2):
        table = {"DE": made(seed=number).signal, "FE": made(seed=number + 2, gain_db=16).signal}
        pd.DataFrame(table).to_csv(tmp_path / f"{number}.csv", index=False)
    lines = ["machine,file,columns,baseline,date", *(f"Pump,{row}" for row in rows)]
    (tmp_path / "m.csv").write_text("\n".join(lines))
    last = json.loads(command("diagnose", "--manifest", tmp_path / "m.csv", *OPTIONS)[1])[-1]
    assert (last["channel"], last["floor_rise_db"]) == ("FE", pytest.approx(0, abs=0.5))


def test_a_row_with_no_date_among_dated_ones_is_named(surveyed):
    status, _, err = surveyed("file,machine,date", "a.npy,Pump,2026-01-01", "d.npy,Pump,")
    assert (status, "has no `date`" in err) == (1, True)


@pytest.mark.parametrize("name", ["machine", "bearing_id"])
def test_in_the_report_an_alert_outlasts_a_lost_recording(surveyed, command, tmp_path, name):
    surveyed(f"file,{name},date", "a.npy,P,2026-01-01", "d.npy,P,2026-02-01", "z.npy,P,2026-03-01")
    command("diagnose", "--manifest", tmp_path / "m.csv", *OPTIONS, "--report", tmp_path / "r.html")
    assert "1 of 1 machine needs attention" in (tmp_path / "r.html").read_text(encoding="utf-8")
