import shutil

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from bearing_tf.datasets import fetch_cwru, load_cwru
from bearing_tf.datasets.public import cwru
from bearing_tf.diagnosis.frames import to_frames
from bearing_tf.diagnosis.splits import (
    cut_windows,
    leaked_share,
    split_by_bearing,
    split_in_time,
)
from bearing_tf.signals import Recording, add_noise

RNG = np.random.default_rng(0)
RECORDINGS = load_cwru(loads_hp=[1, 2], simulated=True)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Two files with the published quirks: a second signal, another number, no RPM."""
    table = cwru.load_cwru_table().query("file in ['99.mat', '3003.mat']")
    monkeypatch.setattr(cwru, "load_cwru_table", lambda: table)
    folder = tmp_path / "data/cwru"
    folder.mkdir(parents=True)
    signal = RNG.normal(size=(250_000, 1))
    scipy.io.savemat(
        folder / "99.mat", {"X098_DE_time": signal, "X099_DE_time": 2 * signal, "X099RPM": 1748}
    )
    scipy.io.savemat(folder / "3003.MAT", {"X058_DE_time": signal})
    return folder


def test_each_recording_knows_what_it_is(folder):
    healthy, inner = load_cwru(loads_hp=[2])
    assert (healthy.label, healthy.sample_rate_hz, healthy.shaft_rpm) == ("healthy", 48_000, 1748)
    assert (inner.label, inner.sample_rate_hz, inner.shaft_rpm) == ("inner 0.028", 12_000, 1750)
    np.testing.assert_array_equal(healthy.signal, 2 * inner.signal)
    assert fetch_cwru() == folder  # with nothing left to fetch


def test_a_zip_works_as_it_is(folder, tmp_path):
    archive = shutil.make_archive(tmp_path / "mine", "zip", folder.parent)
    assert len(load_cwru(archive, loads_hp=[2])) == 2


@pytest.mark.parametrize("spoil", [lambda b: b"<html>" * 99, lambda b: b[: len(b) * 3 // 4]])
def test_a_web_page_or_a_cut_file_is_named(folder, spoil):
    (folder / "99.mat").write_bytes(spoil((folder / "99.mat").read_bytes()))
    with pytest.raises(ValueError, match=r"99\.mat is not the published recording"):
        load_cwru(loads_hp=[2])


def test_four_loads_share_twelve_physical_bearings():
    assert len({recording.bearing for recording in RECORDINGS}) == 12 == len(RECORDINGS) / 2


def test_no_classifier_can_learn_the_sample_rate():
    """The same noise at two rates, one with a line at 4.2 kHz, as CWRU's healthy files have."""
    line = np.sin(2 * np.pi * 4200 / 48_000 * np.arange(48_000 * 60))
    fast = Recording("fast", 2 * RNG.normal(size=len(line)) + line, 48_000, fault="fast")
    slow = Recording("slow", RNG.normal(size=12_000 * 60), 12_000, fault="slow")
    train, _, test = split_in_time([fast, slow], counts=(180, 1, 90))
    for features in (
        lambda windows: to_frames(windows).mean(axis=1),
        lambda windows: np.abs(np.fft.rfft(windows.samples * np.hanning(2048))),
    ):
        model = LogisticRegression(max_iter=1000).fit(features(train), train.labels)
        assert model.score(features(test), test.labels) < 0.62


def test_only_the_random_split_leaks():
    train, validation, test = split_in_time(RECORDINGS[:4])
    assert leaked_share(train, validation) == leaked_share(train + validation, test) == 0
    assert leaked_share(*cut_windows(RECORDINGS[:4], 200).split(RNG.random(800) < 0.3)) > 0.95


def test_a_held_out_bearing_takes_all_its_loads_along():
    train, test = split_by_bearing(RECORDINGS, ["ball 0.007"], 2)
    assert set(test.origin.recording) == {"simulated 119.mat", "simulated 120.mat"}
    assert set(test.groups) == {"ball 0.007"} != set(test.groups) & set(train.groups)


@given(snr_db=st.floats(-4, 10))
def test_noise_has_its_ratio_in_every_window(snr_db):
    windows = RNG.normal(size=(3, 512)) * [[1], [10], [100]]
    noise = add_noise(windows, snr_db, RNG) - windows
    measured = 10 * np.log10((windows**2).sum(axis=1) / (noise**2).sum(axis=1))
    np.testing.assert_allclose(measured, snr_db, atol=1e-4)
