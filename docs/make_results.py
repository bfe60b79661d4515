"""Write the figures of the stored tables into the README and `docs/`.

    python docs/make_results.py            # rewrite them
    python docs/make_results.py --check    # change nothing, and fail if any is out of date

A page marks each place with `<!-- generated: NAME -->` and `<!-- end -->`. The function of that
name below gives the text between the two.
"""

import argparse
import re
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from bearing_tf.diagnosis.envelope.classifier import load_classifier
from bearing_tf.diagnosis.envelope.status import STATUSES
from bearing_tf.results import load_results, paired_difference, summarise
from bearing_tf.runtime import prepare_tensorflow
from bearing_tf.storage import atomic_path

prepare_tensorflow()

from bearing_tf.experiments import challenge, monitoring, rul, rul_tuning  # noqa: E402
from bearing_tf.experiments.tables import RIGS  # noqa: E402

ROOT = Path(__file__).resolve().parents[1]
PLACE = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
BLOCKS: dict[str, Callable[[], str]] = {}
MSE = "mse_degradation"


def block(function):
    BLOCKS[function.__name__] = function
    return function


def markdown(table):
    table = table.reset_index().astype(object).fillna("")
    rows = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def spread(values, digits):
    table = pd.DataFrame({"by": 0, "value": list(values)})
    return summarise(table, "by", ["value"], digits).value.item()


def seed_means(table, by, score):
    return table.groupby([*by, "seed"], sort=False)[score].mean(skipna=False).reset_index()


def across(table, rows, columns, score, digits):
    """The mean over all else, as its median and range over seeds."""
    means = seed_means(table, [rows, columns], score)
    cells = summarise(means, [rows, columns], [score], digits)[score].unstack()
    return cells.loc[table[rows].unique(), table[columns].unique()]


def median_of_means(name, query, score=MSE):
    return load_results(name).query(query).groupby("seed")[score].mean().median()


@block
def onsets():
    table = load_results("onsets").rename(
        columns={"onset_s": "ours (s)", "table_onset_s": "reference (s)"}
    )
    return markdown(summarise(table, ["role", "bearing"], ["ours (s)", "reference (s)"], 0))


def case(bearing):
    table = load_results("rul").query("bearing == @bearing")
    table = table[~table.method.isin(["rank-shrinkage", "tr-cnn-shrinkage"])]
    names = {"mse_full": "full life", MSE: "degradation", "mse_full_ungated": "full life, no gate"}
    paper = load_results("paper-rul").query("bearing == @bearing").set_index("method")
    quoted = paper.mse_full.map("{:.4f} / ".format) + paper[MSE].map("{:.4f}".format)
    return markdown(
        summarise(table, "method", list(names)).rename(columns=names).assign(paper=quoted)
    )


@block
def cases():
    return f"Case 1, bearing 2_1:\n\n{case('2_1')}\n\nCase 2, bearing 3_2:\n\n{case('3_2')}"


@block
def schedule_steps():
    spectra = load_results("rul").query("method == 'tr-cnn' and bearing in ['2_1', '3_2']")
    steps = pd.concat([load_results("rul-paper-schedule"), spectra])
    return markdown(across(steps, "method", "bearing", MSE, 4))


@block
def all_targets():
    table = load_results("rul")
    table = table[~table.method.isin(rul.ABLATIONS)]
    cells = table.pivot_table(MSE, "bearing", "method", "median", sort=False).map("{:.3f}".format)
    cells.loc["mean"] = summarise(seed_means(table, ["method"], MSE), "method", [MSE], 3)[MSE]
    return markdown(cells)


@block
def paired():
    table, rows = load_results("rul"), {}
    for other in ("constant", "cnn", "rank", "rank-shrinkage", "tr-cnn-shrinkage"):
        for ours in {"tr-cnn", "tr-cnn-shrinkage"} - {other}:
            found = paired_difference(table, ours, other)
            text = "{difference:+.3f} ({low:+.3f} to {high:+.3f}); {runs:.0f} runs".format(**found)
            rows.setdefault(other, {})[f"`{ours}` minus it"] = text
    return markdown(pd.DataFrame(rows).T.sort_index(axis=1, ascending=False).rename_axis("method"))


@block
def rank_correlations():
    medians = load_results("rul").groupby("method").rank_correlation.median()
    return (
        "The median Spearman correlation of a prediction with `rank` is "
        f"{medians['tr-cnn']:.2f} with the MMD, and {medians['no-mmd']:.2f} without it."
    )


@block
def tuning():
    table = load_results("rul-tuning").query("method == 'tr-cnn'")
    best = rul_tuning.best_candidates(table)["tr-cnn"]
    nested, means = rul_tuning.chosen_inside_folds(table), table.groupby("settings")[MSE].mean()
    plain = means[means.index.str.contains("'shrinkage': False")]
    return (
        f"With shrinkage, the defaults have a mean MSE of {means[best]:.3f} on the tuning bearings. If the "
        "settings are chosen anew\nfor each bearing, on the others alone, then "
        f"{(nested.settings == best).sum()} of the {len(nested)} folds choose the defaults, and the mean is "
        f"{nested[MSE].mean():.3f}.\nWithout shrinkage, the defaults score "
        f"{plain[best.replace('True', 'False')]:.3f}, and the best of the six settings {plain.min():.3f}."
    )


@block
def phm_challenge():
    table = load_results("challenge")
    scores = summarise(seed_means(table, ["method"], "score"), "method", ["score"], 3)
    lucky = np.quantile(
        challenge.luck(table.groupby("bearing").true_s.first().to_numpy()), [0.05, 0.95]
    )
    return markdown(scores) + "\n\nNine in ten random entries score from {:.2f} to {:.2f}.".format(
        *lucky
    )


@block
def recurrent_models():
    table = load_results("diagnosis-models").query("shots == 10")
    table = table.assign(input=np.where(table.shifts, "raw, shifted", table.front_end))
    paper = load_results("paper-diagnosis").query("table == 4").set_index("method")
    quoted = paper.accuracy.map("{:.3f} / ".format) + paper.loss.map("{:.3f}".format)
    names = {
        "accuracy_before": "before fine-tuning",
        "accuracy": "accuracy",
        "loss": "cross-entropy",
    }
    cells = summarise(table, ["input", "method"], list(names), 3).rename(columns=names)
    return markdown(cells.join(quoted.rename("paper"), on="method"))


@block
def fewer_labels():
    table = load_results("diagnosis-models").query("shifts and shots < 10")
    return markdown(across(table, "method", "shots", "accuracy", 3).add_suffix(" a class"))


@block
def lambdas():
    paper = load_results("paper-lambdas")
    ours = load_results("diagnosis-lambdas").merge(paper.drop(columns="accuracy"))
    cells = summarise(seed_means(ours, ["group"], "accuracy"), "group", ["accuracy"], 3)
    return markdown(cells.assign(paper=paper.groupby("group").accuracy.mean().map("{:.3f}".format)))


@block
def load_pairs():
    table = load_results("load-pairs")
    far = table.query("source == 'cwru:0' and target == 'cwru:3'")
    columns = {
        name: summarise(
            seed_means(rows, ["method"], "accuracy"), "method", ["accuracy"], 3
        ).accuracy
        for name, rows in {"mean of the twelve pairs": table, "0 HP to 3 HP": far}.items()
    }
    return markdown(pd.DataFrame(columns))


@block
def mostly_healthy():
    means = seed_means(load_results("mostly-healthy"), ["method"], "accuracy")
    return markdown(summarise(means, "method", ["accuracy"], 3))


@block
def rig_pairs():
    table = load_results("rig-pairs")
    by_target = across(
        table.query("input == 'envelope'"), "method", "target", "recording_accuracy", 2
    )
    means = across(table, "method", "input", "recording_accuracy", 2)
    return markdown(means.join(by_target.add_prefix("envelope, to ")))


@block
def noise():
    table = load_results("noise").rename(columns={"snr_db": "ratio (dB)"})
    return markdown(across(table, "ratio (dB)", "method", "accuracy", 4))


@block
def leakage():
    return markdown(across(load_results("leakage"), "split", "method", "accuracy", 3))


@block
def monitor_and_baselines():
    seeds = monitoring.headline(load_results("monitor"))
    names = {
        "warned": "under alarm at the end",
        "on_time": "first alarm within 5 snapshots",
        "early_or_never": "over 30 early, or never",
        "warning_s": "median warning (s)",
    }
    own = seeds.query("method in ['monitor', 'three-sigma', 'level-cusum']")
    own = own.assign(**{"early life under alarm (%)": 100 * own.alarm_share})
    cells = summarise(seeds, "method", [MSE], 3).rename(columns={MSE: "mean degradation MSE"})
    cells = cells.join(summarise(own, "method", list(names), 0).rename(columns=names))
    return markdown(cells.join(summarise(own, "method", ["early life under alarm (%)"], 1)))


@block
def monitor_intervals():
    seeds = monitoring.headline(load_results("monitor")).query("method == 'monitor'")
    cases = load_results("monitor-cases").query("method == 'monitor'").groupby("bearing")[MSE]
    rows = {
        "share of the early life in `watch`": spread(seeds.watch_share, 3),
        "coverage of the 90% interval": spread(seeds.coverage, 2),
        "its mean width (s)": spread(seeds.width_s, 0),
        "share of degrading snapshots that have one": spread(seeds.with_interval, 2),
        "`relative_rul` at the last snapshot": spread(seeds.last_relative_rul, 2),
        **{
            f"MSE on {name}, trained on the paper's four sources": spread(each, 3)
            for name, each in cases
        },
    }
    return markdown(pd.Series(rows, name="the monitor").rename_axis("figure"))


@block
def monitor_by_bearing():
    table = load_results("monitor")
    cells = table.pivot_table(MSE, "bearing", "method", "median", sort=False).map("{:.3f}".format)
    delays = summarise(table.query("method == 'monitor'"), "bearing", ["alarm_delay"], 0)
    return markdown(cells.assign(**{"first alarm (snapshots after the onset)": delays.alarm_delay}))


def envelope_counts(method, condition="as recorded", rigs="rig != 'simulated'"):
    """Counts for each seed."""
    table = load_results("envelope").query(
        f"method == @method and condition == @condition and {rigs}"
    )
    right, healthy = table.verdict == table.fault, table.fault == "healthy"
    wrong = ~right & (table.verdict != "unsure")
    kinds = {"right": right, "wrong": wrong, "cleared": right & healthy, "accused": wrong & healthy}
    return pd.DataFrame(kinds).mul(table["count"], axis=0).groupby(table.seed).sum()


@block
def envelope_and_baselines():
    rows = {}
    for method in ("classifier", "simulator-only", "deepest-line", "commonest"):
        counts = envelope_counts(method)
        rows[method] = {
            "right, of 104": counts.right,
            "wrong": counts.wrong,
            "healthy called so, of 10": counts.cleared,
            "healthy named faulty": counts.accused,
            "speed 8% off: right, of 208": envelope_counts(method, "speed 8% off").right,
            "speed 8% off: wrong": envelope_counts(method, "speed 8% off").wrong,
            "speed 20% off: wrong, of 208": envelope_counts(method, "speed 20% off").wrong,
            "low-passed at 1 kHz: wrong, of 208": envelope_counts(method, "low-passed").wrong,
        }
    cells = {
        method: {name: spread(each, 0) for name, each in row.items()}
        for method, row in rows.items()
    }
    simulated = envelope_counts("classifier", rigs="rig == 'simulated'")
    return (
        markdown(pd.DataFrame(cells).T.rename_axis("method"))
        + "\n\nOn 600 fresh simulated machines, half of them healthy, the classifier has "
        + f"{spread(simulated.right, 0)} right and {spread(simulated.wrong, 0)} wrong."
    )


def status_counts(method, sound):
    """A row for each seed, and a column for each status."""
    table = load_results("envelope").query("condition == 'with a baseline' and method == @method")
    chosen = table[(table.fault == "healthy") == sound]
    counts = chosen.pivot_table("count", "seed", "status", "sum", fill_value=0)
    return counts.reindex(columns=STATUSES, fill_value=0)


@block
def envelope_statuses():
    rows = {}
    for kind, sound in (("faulty", False), ("sound", True)):
        for method, words in (("classifier", "with a baseline"), ("no-baseline", "without")):
            counts = status_counts(method, sound)
            cells = {f"`{status}`": spread(counts[status], 0) for status in counts}
            rows[f"{counts.iloc[0].sum()} {kind}, {words}"] = cells
    return markdown(pd.DataFrame(rows).T.rename_axis("recordings"))


@block
def envelope_thresholds():
    limits = load_classifier().thresholds
    rows = {
        "probability for naming a fault, and for `healthy`": (
            f"{limits.fault:.2f} and {limits.healthy:.2f}",
            "the lowest, from one half up, at which a left-out rig has at most 2% of its healthy "
            "and of its faulty cases wrong in that way",
        ),
        "strong impacts: off the shaft's harmonics, and anywhere": (
            f"a strength of {limits.impacts:.2f} and {limits.synchronous_impacts:.2f}",
            "what 2% of the healthy cases exceed. The simulated machines count as a rig.",
        ),
        "scatter of the noise floor, and of the harmonics": (
            f"{limits.floor_scatter_db:.1f} and {limits.lines_scatter_db:.1f} dB",
            "the rise that one sound pair in ten exceeds",
        ),
        "clear rise of the noise floor": (
            f"{limits.floor_clear_db:.1f} dB",
            "the median rise of a faulty bearing",
        ),
        "clear rise of the harmonics": (
            f"{limits.lines_clear_db:.1f} dB",
            "halfway from the scatter to the median rise of a faulty bearing",
        ),
    }
    return markdown(pd.DataFrame(rows, ["shipped value", "rule"]).T.rename_axis("threshold"))


@block
def headlines():
    def life(name, method, bearing=None):
        query = f"method == '{method}'" + f" and bearing == '{bearing}'" * bool(bearing)
        return median_of_means(name, query)

    def cases(name, method):
        return " and ".join(f"{life(name, method, each):.4f}" for each in rul.TARGETS.values())

    def rigs(input, target="cwru|hit_sm"):
        query = f"input == '{input}' and method == 'dan' and target.str.match('{target}')"
        return median_of_means("rig-pairs", query, "recording_accuracy")

    def raw(method):
        query = f"shifts and shots == 10 and method == '{method}'"
        return median_of_means("diagnosis-models", query, "accuracy")

    def split(name):
        return median_of_means("leakage", f"split == '{name}' and method == 'spectrum'", "accuracy")

    ours, line = (envelope_counts(each).median() for each in ("classifier", "deepest-line"))
    alarms = monitoring.headline(load_results("monitor")).query("method == 'monitor'")
    rows = [
        (
            "[How much life is left](docs/results.md#the-two-cases) in the first paper's two test bearings?",
            f"an error of {cases('rul', 'tr-cnn')} from spectra; "
            f"{cases('rul-paper-schedule', 'tr-cnn-raw')} from the raw signal",
            "the paper reports 0.0350 and 0.0105",
        ),
        (
            "Does that method hold on [all 13 test bearings](docs/results.md#all-thirteen-targets)?",
            f"a mean error of {life('rul', 'tr-cnn'):.3f}; "
            f"{life('rul', 'tr-cnn-shrinkage'):.3f} with our addition, shrinkage",
            f"the same network without transfer: {life('rul', 'cnn'):.3f}. Sorting the measurements by "
            f"vibration level, with no network: {life('rul', 'rank'):.3f}, or "
            f"{life('rul', 'rank-shrinkage'):.3f} with shrinkage",
        ),
        (
            "How much life is left in a bearing that is [still running](docs/monitor.md#how-good-it-is)?",
            f"a mean error of {life('monitor', 'monitor'):.3f} over 17 bearings. The first alarm is on time "
            f"for {alarms.on_time.median():.0f}, and far too early for {alarms.early_or_never.median():.0f}",
            f"always answering 0.5: {life('monitor', 'constant'):.3f}",
        ),
        (
            "[Which of ten classes](docs/results.md#five-networks-from-1-hp-to-2-hp) is it, after a "
            "change of load? This is the second paper's task.",
            f"{raw('elastic-net-lstm'):.1%} right, from the raw signal",
            f"the paper reports 96.3%; a plain LSTM gets {raw('lstm'):.1%}",
        ),
        (
            "Does that network, reading spectra, name the fault in "
            "[a bearing that it never saw](docs/results.md#leakage)?",
            f"no: {split('held-out bearing'):.0%} right, among three types of fault",
            f"on bearings that it was trained on: {split('split in time'):.0%}; guessing: 33%",
        ),
        (
            "Can it move to [another test rig](docs/results.md#between-rigs), with no labels from that rig?",
            f"{rigs('envelope'):.0%} of the recordings right, if it reads how often the impacts repeat, and "
            f"{min(rigs('envelope', each) for each in RIGS):.0%} on the worst target. The three rigs "
            "of this test shaped the design, so expect worse on yours",
            f"if it reads spectra: {rigs('spectrum'):.0%}; always naming the commonest class: 43%",
        ),
        (
            "Can a fault be named [with no training](docs/envelope-classifier.md) on your part? "
            "This is `bearing-tf diagnose`.",
            f"of 104 recordings from four rigs, {ours.right:.0f} right and {ours.wrong:.0f} wrong; "
            "for the rest it answers `unsure`",
            "naming the fault whose frequency is strongest: "
            f"{line.right:.0f} right and {line.wrong:.0f} wrong",
        ),
    ]
    table = pd.DataFrame(rows, columns=["question", "our result", "for comparison"])
    return markdown(table.set_index("question"))


def update(root: Path, check: bool) -> list[Path]:
    """The pages that are out of date. Unless `check`, they are rewritten."""
    stale = []
    for page in [root / "README.md", *sorted(root.glob("docs/*.md"))]:
        old = page.read_text(encoding="utf-8")
        new = PLACE.sub(lambda place: f"{place[1]}{BLOCKS[place[2]]()}\n\n{place[3]}", old)
        if new != old:
            stale.append(page)
            if not check:
                with atomic_path(page) as scratch:
                    scratch.write_text(new, encoding="utf-8")
    return stale


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--check", action="store_true", help="change nothing")
    check = parser.parse_args().check
    stale = update(ROOT, check)
    for page in stale:
        print(page.relative_to(ROOT), "is out of date" if check else "was rewritten")
    sys.exit(check and bool(stale))
