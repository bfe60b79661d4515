"""The figures in the README and `docs/` are those of the stored tables.

A failure prints the text that the page should hold.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bearing_tf.experiments import challenge, monitoring, rul, rul_tuning
from bearing_tf.results import load_results, paired_difference, summarise

ROOT = Path(__file__).parents[1]
FIGURES = {}
MSE = "mse_degradation"


def on_page(page):
    def register(function):
        FIGURES[function.__name__] = page, function
        return function

    return register


ledger, monitor_page = on_page("docs/reproduction.md"), on_page("docs/monitor.md")


def markdown(table):
    table = table.reset_index().astype(object).fillna("")
    rows = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def spread(values, digits):
    return summarise(pd.DataFrame({"by": 0, "value": list(values)}), "by", ["value"], digits).value[
        0
    ]


def seed_means(table, by, score):
    return table.groupby([*by, "seed"], sort=False)[score].mean().reset_index()


def across(table, rows, columns, score, digits):
    """The mean over all else, as its median and range over seeds."""
    means = seed_means(table, [rows, columns], score)
    cells = summarise(means, [rows, columns], [score], digits)[score].unstack()
    return cells.loc[table[rows].unique(), table[columns].unique()]


def median_of_means(name, query, score=MSE):
    return load_results(name).query(query).groupby("seed")[score].mean().median()


@ledger
def onsets():
    table = load_results("onsets").rename(
        columns={"onset_s": "ours (s)", "table_onset_s": "reference (s)"}
    )
    return markdown(summarise(table, ["role", "bearing"], ["ours (s)", "reference (s)"], 0))


def case(bearing):
    table = load_results("rul").query("bearing == @bearing")
    table = table[~table.method.isin(["tempered-rank", "no-tempering"])]
    names = {"mse_full": "full life", MSE: "degradation", "mse_full_ungated": "full life, no gate"}
    paper = load_results("paper-rul").query("bearing == @bearing").set_index("method")
    quoted = paper.mse_full.map("{:.4f} / ".format) + paper[MSE].map("{:.4f}".format)
    return markdown(
        summarise(table, "method", list(names)).rename(columns=names).assign(paper=quoted)
    )


@ledger
def cases():
    return f"Case 1, bearing 2_1:\n\n{case('2_1')}\n\nCase 2, bearing 3_2:\n\n{case('3_2')}"


@ledger
def ladder():
    return markdown(across(load_results("rul-paper-schedule"), "method", "bearing", MSE, 4))


@ledger
def all_targets():
    table = load_results("rul")
    table = table[~table.method.isin(rul.ABLATIONS)]
    cells = table.pivot_table(MSE, "bearing", "method", "median", sort=False).map("{:.3f}".format)
    cells.loc["mean"] = summarise(seed_means(table, ["method"], MSE), "method", [MSE], 3)[MSE]
    return markdown(cells)


@ledger
def paired():
    table = load_results("rul")
    rivals = ("constant", "cnn", "no-tempering", "rank", "tempered-rank")
    rows = {
        name: "{difference:+.3f} ({low:+.3f} to {high:+.3f})".format(
            **paired_difference(table, "tr-cnn", name)
        )
        for name in rivals
    }
    return markdown(
        pd.Series(rows, name="the TR-CNN's MSE less its, with the 95% interval").rename_axis(
            "rival"
        )
    )


@ledger
def rank_correlations():
    medians = load_results("rul").groupby("method").rank_correlation.median()
    return f"{medians['no-tempering']:.2f} with the MMD and {medians['no-mmd']:.2f} without"


@ledger
def inside_folds():
    tuning = load_results("rul-tuning")
    best = rul_tuning.best_candidates(tuning)["tr-cnn"]
    nested = rul_tuning.chosen_inside_folds(tuning).query("method == 'tr-cnn'")
    default = tuning.query("method == 'tr-cnn' and settings == @best")[MSE].mean()
    return (
        f"{(nested.settings == best).sum()} of the {len(nested)} folds choose the defaults, and the mean "
        f"over those bearings is {nested[MSE].mean():.3f} against the defaults' {default:.3f}"
    )


@ledger
def phm_challenge():
    table = load_results("challenge")
    scores = summarise(seed_means(table, ["method"], "score"), "method", ["score"], 3)
    lucky = np.quantile(
        challenge.luck(table.groupby("bearing").true_s.first().to_numpy()), [0.05, 0.95]
    )
    return markdown(scores) + "\n\nNine in ten random entries score from {:.2f} to {:.2f}".format(
        *lucky
    )


@ledger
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


@ledger
def fewer_labels():
    table = load_results("diagnosis-models").query("shifts and shots < 10")
    return markdown(across(table, "method", "shots", "accuracy", 3).add_suffix(" a class"))


@ledger
def lambdas():
    paper = load_results("paper-lambdas")
    ours = load_results("diagnosis-lambdas").merge(paper.drop(columns="accuracy"))
    cells = summarise(seed_means(ours, ["group"], "accuracy"), "group", ["accuracy"], 3)
    return markdown(cells.assign(paper=paper.groupby("group").accuracy.mean().map("{:.3f}".format)))


@ledger
def load_pairs():
    table = load_results("load-pairs")
    alone = table.query("method == 'source-only'")
    return (
        markdown(summarise(seed_means(table, ["method"], "accuracy"), "method", ["accuracy"]))
        + "\n\nThe MMD between two loads does warn of a poor source-only score (rank correlation "
        + f"{alone.distance.corr(alone.accuracy, 'spearman'):.2f})"
    )


@ledger
def rig_pairs():
    return markdown(across(load_results("rig-pairs"), "method", "front_end", "recordings_right", 3))


@ledger
def noise():
    table = load_results("noise").rename(columns={"snr_db": "ratio (dB)"})
    return markdown(across(table, "ratio (dB)", "method", "accuracy", 4))


@ledger
def leakage():
    return markdown(across(load_results("leakage"), "rung", "method", "accuracy", 3))


@monitor_page
def monitor_and_rivals():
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


@monitor_page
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


@monitor_page
def monitor_by_bearing():
    table = load_results("monitor")
    cells = table.pivot_table(MSE, "bearing", "method", "median", sort=False).map("{:.3f}".format)
    delays = summarise(table.query("method == 'monitor'"), "bearing", ["alarm_delay"], 0)
    return markdown(cells.assign(**{"first alarm (snapshots after the onset)": delays.alarm_delay}))


def judged(method, condition="as recorded", rigs="rig != 'simulated'"):
    """Counts for each seed."""
    table = load_results("envelope").query(
        f"method == @method and condition == @condition and {rigs}"
    )
    right, healthy = table.verdict == table.fault, table.fault == "healthy"
    wrong = ~right & (table.verdict != "unsure")
    kinds = {"right": right, "wrong": wrong, "cleared": right & healthy, "accused": wrong & healthy}
    return pd.DataFrame(kinds).mul(table["count"], axis=0).groupby(table.seed).sum()


@on_page("docs/judge.md")
def judge_and_rivals():
    rows = []
    for method in ("judge", "simulator-only", "deepest-line", "commonest"):
        mishaps = [judged(method, each).wrong for each in ("wrong speed", "low-passed")]
        counts = [*(each for _, each in judged(method).items()), *mishaps]
        rows.append(f"| {method} | {' | '.join(spread(each, 0) for each in counts)} |")
    return "\n".join(rows)


@on_page("docs/judge.md")
def judge_on_simulated_machines():
    counts = judged("judge", rigs="rig == 'simulated'")
    return f"{spread(counts.right, 0)} right and {spread(counts.wrong, 0)} wrong"


@on_page("README.md")
def headlines():
    def life(name, method, bearing=None):
        return median_of_means(
            name, f"method == '{method}'" + f" and bearing == '{bearing}'" * bool(bearing)
        )

    def rigs(front_end, method):
        return median_of_means(
            "rig-pairs", f"front_end == '{front_end}' and method == '{method}'", "recordings_right"
        )

    def raw(method):
        return median_of_means(
            "diagnosis-models", f"shifts and shots == 10 and method == '{method}'", "accuracy"
        )

    def cases(name, method):
        return ", ".join(f"{life(name, method, bearing):.4f}" for bearing in rul.TARGETS.values())

    judge, line = judged("judge").median(), judged("deepest-line").median()
    return f"""
| [another rig](docs/reproduction.md#between-rigs), recordings right with no label from it | {rigs("envelope", "mmd"):.0%} from shaft orders, with the MMD | from spectra: {rigs("spectrum", "source-only"):.0%}, or {rigs("spectrum", "mmd"):.0%} with the MMD |
| [diagnosis with no labels](docs/judge.md), 104 recordings of four rigs, each left out in turn | {judge.right:.0f} right, {judge.wrong:.0f} wrong | the deepest fault line: {line.right:.0f} right, {line.wrong:.0f} wrong |
| [remaining life](docs/reproduction.md#all-thirteen-targets), mean degradation MSE over 13 bearings | {life("rul", "tr-cnn"):.3f} | no transfer: {life("rul", "cnn"):.3f}; ranking by loudness: {life("rul", "rank"):.3f}, or {life("rul", "tempered-rank"):.3f} tempered as ours is |
| [monitoring without the future](docs/monitor.md), the same over 17 bearings | {life("monitor", "monitor"):.3f} | always answering 0.5: {life("monitor", "constant"):.3f}; three sigmas: {life("monitor", "three-sigma"):.3f} |
| the first paper's two cases | {cases("rul", "tr-cnn")}; from the raw signal {cases("rul-paper-schedule", "tr-cnn-raw")} | the paper: 0.0350, 0.0105 |
| the second paper's ten classes, 1 HP to 2 HP, from the raw signal | {raw("elastic-net-lstm"):.1%} | the paper: 96.3%; a plain LSTM: {raw("lstm"):.1%} |
""".strip()  # noqa: E501


@on_page("README.md")
def monitor_limits():
    seeds = monitoring.headline(load_results("monitor")).query("method == 'monitor'")
    on_time, early = seeds.on_time.median(), seeds.early_or_never.median()
    return f"on time for {on_time:.0f} of 17 bearings and far too early for {early:.0f}"


@pytest.mark.parametrize("name", FIGURES)
def test_the_page_holds_the_stored_figures(name):
    page, function = FIGURES[name]
    text, expected = (ROOT / page).read_text(encoding="utf-8"), function()
    assert " ".join(expected.split()) in " ".join(text.split()), f"{page} should hold:\n{expected}"
