"""The course as a student meets it: its form, its hints, and its first cell."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearing_tf import course, datasets
from bearing_tf.course import claims, exercises, opening
from bearing_tf.course.exercises import RIGHT, mark
from bearing_tf.course.key import KEY, Code, Number

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_form_of_a_notebook(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    code_cells = [cell for cell in cells if cell["cell_type"] == "code"]
    code, everything = (
        "\n".join("".join(c["source"]) for c in each) for each in (code_cells, cells)
    )
    assert not re.search(r"\bassert\b|course\.solution", code)
    assert "course.claim" in code
    settings = [
        at for at, c in enumerate(code_cells) if "parameters" in c["metadata"].get("tags", [])
    ]
    assert settings == [1]
    assert all(cell["execution_count"] for cell in code_cells)  # or nbval would skip it

    asked = re.findall(r'course\.check\(\w+, "(.*)"\)', code)
    assert asked == [name for name in KEY if name.startswith(path.stem.split("_")[0])]
    assert any(isinstance(KEY[name], Code) for name in asked)
    outputs = json.dumps([cell["outputs"] for cell in code_cells])
    assert not re.search(
        r"SIMULATED stand-ins|differs from the text|NaN<|widget-view|Right\.", outputs
    )

    terms = re.findall(r"^### (.*)", (ROOT / "docs/glossary.md").read_text("utf-8"), re.MULTILINE)
    linked = set(re.findall(r"glossary\.md#([\w-]+)", everything))
    assert set() < linked <= {term.lower().replace(" ", "-") for term in terms}


@pytest.mark.parametrize(
    ("exercise", "right", "wrong"),
    [
        ("07.1", [330, 330.0, "330", np.int64(330), "330 numbers"], [325, 331, 329.9, "many"]),
        ("04.1", [0.012, 0.0123, "1.2%", np.float32(0.012335)], [0.01, 0.013, 0.0124, 0, 1.2]),
        (
            "01.2",
            [0.024, "2.4 %", 2.36, "2,4%", "158/6687", [0.0236]],
            [0.02, 24, "0.024%", [1, 2]],
        ),
        ("01.1", [154, 150, "154.3 Hz"], [155, 200, float("nan"), float("inf"), "1/0", print]),
        ("00.1", [0.7, 70, "70%"], [1, 0.3, True, "", {}]),
        ("10.2", ["outer", "The OUTER race", "BPFO"], ["inner", "inner or outer", 3.584]),
    ],
)
def test_answers_as_students_write_them(exercise, right, wrong):
    assert [mark(each, exercise) for each in right] == [RIGHT] * len(right)
    assert RIGHT not in [mark(each, exercise) for each in wrong]


def test_only_rounding_is_blamed_on_rounding():
    assert ["digits" in mark(each, "04.1") for each in (0.01, 0.0141)] == [True, False]


@pytest.mark.parametrize("exercise", KEY)
def test_each_usual_slip_gets_its_own_hint(exercise):
    key = KEY[exercise]
    if isinstance(key, Code):
        slips = [(lambda *_, result=result: result, hint) for result, hint in key.slips]
        assert "ZeroDivisionError" in mark(lambda *_: 1 / 0, exercise)
        assert mark(lambda *_: key.cases[0][1], exercise) != RIGHT
    else:
        slips = list(key.slips.items())
    for answer, hint in slips:
        assert hint in mark(answer, exercise)


@given(st.sampled_from(list(KEY)), st.text() | st.floats() | st.lists(st.integers()))
def test_no_answer_raises(exercise, answer):
    assert mark(answer, exercise)
    assert mark(lambda *_: answer, exercise)


def test_a_false_claim_is_calm_for_a_student_and_fails_under_nbval(capsys, monkeypatch):
    course.claim(False, "It works.")
    assert "differs from the text" in capsys.readouterr().out
    monkeypatch.setenv("PYTEST_CURRENT_TEST", "notebooks/a.ipynb::Cell 0 (setup)")
    monkeypatch.setattr(claims, "on_stand_ins", True)
    course.claim(False, "It works.", real_only=True)
    with pytest.raises(AssertionError, match="It works"):
        course.claim(False, "It works.")


def test_under_nbval_a_wrong_solution_fails(monkeypatch):
    monkeypatch.setenv("PYTEST_CURRENT_TEST", "notebooks/a.ipynb::Cell 0 (setup)")
    course.check(None, "10.1")
    monkeypatch.setitem(exercises.KEY, "10.1", Number(6.0, "", {}))
    with pytest.raises(AssertionError, match="solution of"):
        course.check(None, "10.1")


def test_with_no_data_the_first_cell_offers_both_ways(monkeypatch, capsys):
    monkeypatch.setattr(opening, "use_style", lambda: None)
    with pytest.raises(opening.CannotRun) as stopped:
        course.start("cwru", "pronostia", "hit_sm", simulated=False, keras=False)
    lines = stopped.value._render_traceback_()
    assert "cwru (150 MB) and pronostia (1.2 GB) and hit_sm" in lines[0]
    assert "download=True" in lines[2]
    assert "simulated=True" in lines[3]
    assert "real" not in capsys.readouterr().out

    fetched = []
    monkeypatch.setattr(datasets, "fetch", fetched.append)
    monkeypatch.setattr(opening, "_is_present", fetched.__contains__)
    assert not course.start("cwru", simulated=False, download=True, keras=False)
    assert course.start("cwru", simulated=True, keras=False)
    assert "describe the real results" in capsys.readouterr().out
