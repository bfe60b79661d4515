import numpy as np
import pytest

from bearing_tf.experiments.sweep import sweep
from bearing_tf.results import summarise


@pytest.fixture
def task():
    """Passes for one of the library's own tasks, and records its calls."""

    def task(data, seed, loss=None):
        task.calls.append(seed)
        if seed == task.interrupted_at:
            raise KeyboardInterrupt
        return [{"method": "m", "score": np.nan if seed == 2 else data.sum() + seed}]

    task.calls, task.interrupted_at = [], None
    task.__module__, task.__qualname__ = "bearing_tf.experiments.fake", "task"
    return task


GRID = [{"seed": seed} for seed in range(3)]


def test_an_interrupted_sweep_resumes_and_keeps_a_diverged_seed(task):
    task.interrupted_at = 2
    with pytest.raises(KeyboardInterrupt):
        sweep(task, np.ones(2), GRID, resume=True)
    task.calls, task.interrupted_at = [], None
    table = sweep(task, np.ones(2), GRID, resume=True)
    assert task.calls == [2]
    assert table.equals(sweep(task, np.ones(2), GRID, resume=True))
    assert (
        summarise(table, "method", ["score"], 1).score["m"]
        == "2.5 (2.0 to 3.0); 1 of 3 gave no result"
    )


def test_other_data_settings_code_or_devices_are_never_reused(task, monkeypatch):
    sweep(task, np.ones(2), GRID[:1], resume=True)
    sweep(task, np.zeros(2), GRID[:1], resume=True)
    sweep(task, np.ones(2), [{"seed": 0, "loss": "other"}], resume=True)
    monkeypatch.setattr("bearing_tf.experiments.sweep._code_stamp", lambda: "edited")
    sweep(task, np.ones(2), GRID[:1], resume=True)
    monkeypatch.setattr("bearing_tf.experiments.sweep.describe_device", lambda: "on another GPU")
    for _ in range(2):
        sweep(task, np.ones(2), GRID[:1], resume=True)
    assert len(task.calls) == 5


def test_a_users_function_is_always_run_again(task):
    for _ in range(2):
        sweep(task, np.ones(2), [{"seed": 0, "loss": np.sum}], resume=True)
    assert len(task.calls) == 2
