"""The assignments, from release to the table of marks, by the commands of docs/assignments.md."""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("nbgrader")

ROOT = Path(__file__).parents[1]
NAMES = ["tr_cnn", "elastic_net_lstm"]
SLOW = pytest.mark.slow  # these cases import Keras
SECRET = re.compile(r"### BEGIN (?:SOLUTION|HIDDEN TESTS)\n(.*?)### END", re.DOTALL)

# Mistakes as (cell, right text, wrong text). The first partly right student has a wrong early answer
# and a wrong sign; the second has no name and a wrong answer that passes the visible check.
MISTAKES = {
    "tr_cnn": [
        ("labels", "np.minimum(1, ", "np.maximum(0, "),
        ("experiment", "np.mean(errors)", "-np.mean(np.abs(errors)) / 2"),
    ],
    "elastic_net_lstm": [
        ("name", '"Zoë Müller"', '" "'),
        ("step", "i, f, g, o =", "f, i, g, o ="),
        ("penalty", "    return", "    np.log(0)  # warns, which must cost nothing\n    return"),
    ],
}


def read(folder, name):
    return json.loads((folder / name / f"{name}.ipynb").read_text("utf-8"))


def sources(folder, name):
    cells = read(folder, name)["cells"]
    return {cell["metadata"]["nbgrader"]["grade_id"]: "".join(cell["source"]) for cell in cells}


def model_cells(name):
    return sources(ROOT / "assignments/source", name)


def submit(course, student, name, answers):
    """Hand in the released notebook, with these answers in its answer cells."""
    notebook = read(course / "release", name)
    for cell in notebook["cells"]:
        about = cell["metadata"]["nbgrader"]
        if about["solution"]:
            cell["source"] = answers.get(about["grade_id"], cell["source"])
    path = course / "submitted" / student / name / f"{name}.ipynb"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(notebook), "utf-8")


def changed(cells, cell, old, new):
    assert old in cells[cell]
    return cells | {cell: cells[cell].replace(old, new)}


def run_commands(course, verb):
    page = (ROOT / "docs/assignments.md").read_text("utf-8")
    commands = re.findall(rf"^nbgrader {verb} .*", page, re.MULTILINE)
    assert commands
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # as if activated
    for command in commands:
        done = subprocess.run(
            shlex.split(command),
            cwd=course,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr


def check_release(course, name):
    model, released = model_cells(name), sources(course / "release", name)
    text = "\n".join(released.values())
    assert not re.search("SOLUTION|HIDDEN|model answer|marking scheme", text, re.IGNORECASE)
    assert released["advice"] == "YOUR ANSWER HERE"
    for cell, source in model.items():
        assert ("HIDDEN TESTS" in source) == cell.startswith("check-")
        for secret in SECRET.findall(source):
            assert not [line for line in secret.splitlines() if len(line) > 30 and line in text]
    assert not any(cell.get("outputs") for cell in read(course / "release", name)["cells"])


def test_from_the_release_to_the_table_of_marks(tmp_path):
    from nbgrader.api import Gradebook

    course = tmp_path / "assignments"
    shutil.copytree(ROOT / "assignments/source", course / "source")
    shutil.copy(ROOT / "assignments/nbgrader_config.py", course)
    run_commands(course, "generate_assignment")
    for name in NAMES:
        check_release(course, name)
        answers = changed(model_cells(name), "name", "Model Answer", "Zoë Müller")
        answers["advice"] = "My experiment does not support it."
        submit(course, "right", name, answers)
        for mistake in MISTAKES[name]:
            answers = changed(answers, *mistake)
        submit(course, "partly", name, answers)
        submit(course, "empty", name, {})
    run_commands(course, "autograde")

    with Gradebook(f"sqlite:///{course / 'gradebook.db'}", "bearing_tf") as book:
        for name, earned in zip(NAMES, [{"mmd", "loss", "mse"}, {"penalty"}], strict=True):
            grades = book.find_submission_notebook(name, name, "partly").grades
            assert {each.name.removeprefix("check-") for each in grades if each.score} == earned
            assert not book.find_submission(name, "empty").needs_manual_grade
            argument = book.find_grade("advice", name, name, "right")
            assert argument.needs_manual_grade
            argument.manual_score = 8  # as the lecturer does in the browser
        book.db.commit()
    run_commands(course, "export")

    with (course / "marks.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert {float(row["max_score"]) for row in rows} == {20}
    assert {(row["assignment"], row["student_id"]): float(row["score"]) for row in rows} == {
        ("tr_cnn", "right"): 20,
        ("tr_cnn", "partly"): 8,
        ("tr_cnn", "empty"): 0,
        ("elastic_net_lstm", "right"): 20,
        ("elastic_net_lstm", "partly"): 2,
        ("elastic_net_lstm", "empty"): 0,
    }


@pytest.mark.parametrize(
    ("name", "cell", "right", "wrong"),
    [
        ("tr_cnn", "labels", "failure_s - ", "times_s[-1] - "),
        ("tr_cnn", "labels", "/ (", "// ("),
        ("tr_cnn", "mmd", ".sum(axis=-1)", ".sum(axis=-1) ** 0.5"),
        ("tr_cnn", "mmd", "/ width", "/ np.mean(widths)"),
        ("tr_cnn", "mmd", "mean_kernel(target, target)", "mean_kernel(source, source)"),
        ("tr_cnn", "loss", "labels < 1", "labels <= 0.5"),
        ("tr_cnn", "loss", "probability, 1 - probability", "1 - probability, probability"),
        ("tr_cnn", "loss", "np.mean(", "np.sum("),
        ("tr_cnn", "loss", "in weights", "in weights[:1]"),
        ("elastic_net_lstm", "penalty", "(1 - lam)", "lam"),
        ("elastic_net_lstm", "penalty", "in weights", "in weights[:1]"),
        ("elastic_net_lstm", "step", "axis=0", "axis=None"),
        ("elastic_net_lstm", "step", " + h @ U", ""),
        ("elastic_net_lstm", "step", " + beta", ""),
        ("elastic_net_lstm", "step", "np.sqrt(z.var(axis=0) + 0.001)", "(z.std(axis=0) + 0.001)"),
        pytest.param("elastic_net_lstm", "tuning", "[:-1]", "[:1]", marks=SLOW),
        pytest.param("elastic_net_lstm", "tuning", "SGD", "Adam", marks=SLOW),
        pytest.param("elastic_net_lstm", "tuning", "batch_size=len(inputs), ", "", marks=SLOW),
    ],
)
def test_a_plausible_mistake_fails_its_check(name, cell, right, wrong):
    cells = changed(model_cells(name), cell, right, wrong)
    space = {"keras": pytest.importorskip("keras")} if cell == "tuning" else {}
    exec("\n".join(cells[each] for each in ("name", "tools", cell)), space)
    with pytest.raises(AssertionError, match="we expected"):
        exec(cells[f"check-{cell}"], space)


@pytest.mark.parametrize("name", NAMES)
def test_the_seed_depends_on_the_name_but_not_on_how_it_is_typed(name):
    def seed(student_name):
        space = {"student_name": student_name}
        exec(model_cells(name)["tools"], space)
        return space["seed_from_name"]()

    assert seed("Zoë Müller") == seed(" zoe\u0308  MÜLLER") == 10097108
    assert len({seed(each) for each in ("Zoë Müller", "Zoë Miller", "李明", "李华")}) == 4
    for missing in ("", " ", "...", None):
        with pytest.raises(ValueError, match="Set student_name"):
            seed(missing)
