"""Right answers pass however they are written, and plausible wrong ones fail with their own hint."""

import itertools
import math

import numpy as np
import pytest
import scipy.special
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from keras import ops

from bearing_tf import course
from bearing_tf.course import exercises
from bearing_tf.course.code_key import CODE
from bearing_tf.course.exercises import RIGHT, mark
from bearing_tf.course.key import KEY, Number

NUMBERS = [name for name, key in KEY.items() if isinstance(key, Number)]


def shuffled_split(bearings, held_out):
    test = [at for at, each in enumerate(bearings) if each in held_out]
    return [at for at in range(len(bearings)) if at not in test][::-1], test


def running(evidence, allowance):
    return list(itertools.accumulate(evidence, lambda s, z: max(s + z - allowance, 0), initial=0))[
        1:
    ]


def lindley(evidence, allowance):
    sums = np.cumsum(evidence - allowance)
    return sums - np.minimum.accumulate(sums).clip(max=0)


# Written apart from the worked solutions, so these check those too.
OTHER_RIGHT_WAYS = {
    "primer.2": [scipy.special.softmax, lambda z: [math.exp(a) / sum(map(math.exp, z)) for a in z]],
    "00.2": [lambda a, b: np.mean(np.square(b - a)), lambda a, b: (a - b) @ (a - b) / len(a)],
    "01.3": [np.std, lambda x: math.sqrt(np.mean(x**2) - np.mean(x) ** 2)],
    "02.2": [
        lambda flags, n: "".join(map(str, flags)).index("1" * n),
        lambda flags, n: np.convolve(flags, np.ones(n), "valid").argmax(),
    ],
    "03.2": [
        lambda x, y, w: math.exp(-math.dist(x, y) / w),
        lambda x, y, w: ops.exp(-ops.sqrt(ops.sum((x - y) ** 2)) / w),
    ],
    "04.2": [
        lambda r, f: -np.mean((r < 1) * np.log(f + 1e-7) + (r == 1) * np.log(1 - f + 1e-7)),
        lambda r, f: -scipy.stats.bernoulli.logpmf(r < 1, f).mean(),
    ],
    "05.2": [
        lambda x: [np.mean(x > each) for each in x],
        lambda x: 1 - (np.argsort(np.argsort(x)) + 1) / len(x),
    ],
    "06.2": [scipy.stats.zscore, lambda z: (z - z.mean(0)) / np.sqrt(z.var(0) + 1e-3)],
    "07.2": [
        lambda s, t: ops.sum((ops.mean(s, 0) - ops.mean(t, 0)) ** 2),
        lambda s, t: ops.norm(ops.mean(t, axis=0) - ops.mean(s, axis=0)) ** 2,
    ],
    "08.2": [
        shuffled_split,
        lambda b, h: [np.where(~np.isin(b, h))[0], np.where(np.isin(b, h))[0]],
    ],
    "09.2": [running, lindley],
    "10.3": [lambda hz, rpm: 60 * hz / rpm, lambda hz, rpm: [each * 60 / rpm for each in hz]],
    "11.2": [
        lambda p, c, t: "unsure" if max(p) < t else c[list(p).index(max(p))],
        lambda p, c, t: np.array(c)[np.argmax(p)] if p.max() > t else "unsure",
    ],
    "12.2": [
        lambda a, b: scipy.stats.sem(b - a),
        lambda a, b: (np.var(a - b) / (len(a) - 1)) ** 0.5,
    ],
}


@pytest.mark.parametrize("exercise", CODE)
def test_right_functions_pass_and_each_usual_slip_gets_its_own_hint(exercise):
    assert [mark(each, exercise) for each in OTHER_RIGHT_WAYS[exercise]] == [RIGHT, RIGHT]
    for hint, slip in CODE[exercise].slips.items():
        assert mark(slip, exercise).startswith(f"Not yet. {hint}\n")
    assert len(CODE[exercise].slips) >= 3
    assert "ZeroDivisionError" in mark(lambda *_: 1 / 0, exercise)
    assert mark(lambda *_: None, exercise).startswith("Not answered yet")


def test_a_miss_shows_the_input_and_both_results():
    given, expected, found = (
        line.partition(":")[2] for line in mark(lambda hz, rpm: hz, "10.3").splitlines()[1:]
    )
    hertz, rpm = eval(given, {"to_orders": lambda *arguments: arguments})
    assert eval(found) == hertz
    assert eval(expected) == pytest.approx(60 * np.array(hertz) / rpm, abs=1e-4)


def test_a_loss_written_in_numpy_is_refused_because_it_cannot_train():
    def mean_gap(source, target):
        return np.sum((np.mean(source, axis=0) - np.mean(target, axis=0)) ** 2)

    assert "fails inside a training" in mark(mean_gap, "07.2")


@pytest.mark.parametrize("exercise", NUMBERS)
def test_a_number_passes_in_several_forms_and_each_usual_slip_gets_its_own_hint(exercise):
    key = KEY[exercise]
    for right in (key.value, f"{key.value:.3g}", np.float32(key.value), [key.value]):
        assert mark(right, exercise) == RIGHT
    for wrong in (-key.value, 1.2 * key.value, 0):
        assert mark(wrong, exercise) != RIGHT
    for answer, hint in key.slips.items():
        assert hint in mark(answer, exercise)


@pytest.mark.parametrize(
    ("exercise", "right", "wrong"),
    [
        ("07.1", [330, 330.0, "330", np.int64(330), "330 numbers"], [325, 331, 329.9, "many"]),
        ("04.1", [0.012, 0.0123, "1.2%", 32 / 906 / 3, 0.0118], [0.01, 0.013, 0.0124, 0, 1.2]),
        ("01.2", [0.024, "2.4 %", 2.36, "2,4%", "158/6687"], [0.02, 24, "0.024%", [1, 2]]),
        ("01.1", [154, 150, "154.3 Hz"], [155, 200, float("nan"), float("inf"), "1/0", print]),
        ("00.1", [0.7, 70, "70%"], [1, 0.3, True, "", {}]),
        ("10.2", ["b", "B", "(b)", " b."], ["a", "c", "d", "not b", "not outer", "a or b", 3.584]),
    ],
)
def test_answers_as_students_write_them(exercise, right, wrong):
    assert [mark(each, exercise) for each in right] == [RIGHT] * len(right)
    assert RIGHT not in [mark(each, exercise) for each in wrong]


def test_only_rounding_is_blamed_on_rounding():
    assert ["digits" in mark(each, "04.1") for each in (0.01, 0.0141)] == [True, False]


@given(st.sampled_from(list(KEY)), st.text() | st.floats() | st.lists(st.integers()))
def test_no_answer_raises_and_no_fixed_result_passes_for_a_function(exercise, answer):
    assert mark(answer, exercise)
    assert mark(lambda *_: answer, exercise) != RIGHT


def test_under_nbval_a_wrong_solution_or_a_missing_import_fails(monkeypatch):
    monkeypatch.setenv("PYTEST_CURRENT_TEST", "notebooks/a.ipynb::Cell 0 (setup)")
    course.check(None, "10.1")
    monkeypatch.setitem(exercises.KEY, "10.1", Number(6.0, "", {}))
    with pytest.raises(AssertionError, match="solution of"):
        course.check(None, "10.1")
    with pytest.raises(AssertionError, match="'scipy' is not defined"):
        exec('check(None, "05.2")', {"check": course.check})
