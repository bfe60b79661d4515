"""The tables and figures of `bearing-tf benchmark`."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.stats
from sklearn.manifold import TSNE

from bearing_tf import plots
from bearing_tf.cli.common import printable, save_figure, write_text
from bearing_tf.experiments import Task
from bearing_tf.experiments.transfer_benchmark.protocol import mapped_windows

_IN_LATEX = {each: f"\\{each}" for each in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "[": "{[}",
    **{each: f"${each}$" for each in "<>|"},
}


def summary(table: pd.DataFrame, tasks: Sequence[Task]) -> tuple[pd.DataFrame, str]:
    """The cells of a table of tasks by methods, and its caption."""
    table = table.assign(task=table.source + " to " + table.target)
    by_task = table.groupby(["task", "method"], sort=False).accuracy.agg(_mean_and_interval)
    cells = by_task.unstack(sort=False).rename_axis(columns=None)
    if len(cells) > 1:
        means = table.groupby(["method", "seed"]).accuracy.mean(skipna=False)
        cells.loc["mean"] = means.groupby("method").agg(_mean_and_interval)
    commonest = np.mean(
        [each.test.origin.label.value_counts(normalize=True).max() for each in tasks]
    )
    seeds = table.seed.nunique()
    spread = f"the mean of {seeds} seeds, and its 95% interval" if seeds > 1 else "one seed"
    caption = f"Accuracy on the target's test windows, in percent: {spread}."
    caption += f" Always naming the commonest class gives {commonest:.1%}."
    if "source-only" in cells:
        over = "task" if len(tasks) > 1 else "seed"
        paired = table.groupby([over, "method"]).accuracy.mean(skipna=False).unstack()
        gains = paired.sub(paired["source-only"], axis=0)
        cells.loc["gain over source-only"] = gains.apply(_mean_and_interval, sign="+z")
        caption += f" The gain is paired by {over}."
    return cells, caption


def _mean_and_interval(accuracies: pd.Series, sign: str = "") -> str:
    if accuracies.hasnans:  # a mean of the others would flatter the method
        return f"{accuracies.isna().sum()} of {len(accuracies)} diverged"
    margin = scipy.stats.t.ppf(0.975, len(accuracies) - 1) * accuracies.sem()
    return f"{100 * accuracies.mean():{sign}.1f}" + f" ± {100 * margin:.1f}" * (len(accuracies) > 1)


def write_folder(folder: str, table: pd.DataFrame, tasks: Sequence[Task]) -> None:
    """`table` has equally many rows for each task, in their order, as `benchmark` gives them."""
    out, (cells, caption), predictions = Path(folder), summary(table, tasks), []
    each_task = len(table) // len(tasks)
    for at, task in enumerate(tasks):
        rows = table.iloc[at * each_task : (at + 1) * each_task].dropna(subset="prediction")
        windows = task.test.origin[["recording", "start", "label"]]
        windows = windows.assign(recording=windows.recording.map(printable))
        for row in rows.to_dict("records"):
            keys = {name: row[name] for name in ("source", "target", "method", "seed")}
            predictions.append(windows.assign(prediction=row["prediction"], **keys))
        _draw(task, rows.dropna(subset="features"), out / f"task-{at + 1}")
    lines = [["task", *cells.columns], *cells.reset_index().to_numpy().tolist()]
    texts = {
        "rows.csv": _csv(table.drop(columns=["prediction", "features"])),
        "predictions.csv": _csv(pd.concat(predictions or [pd.DataFrame()])),
        "table.md": _markdown(lines, caption),
        "table.tex": _latex(lines, caption),
    }
    for name, text in texts.items():
        write_text(out / name, text)


def _csv(table: pd.DataFrame) -> str:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return table.replace(r"^(?!-?\d+$)([=+\-@\t\r])", r"'\1", regex=True).to_csv(index=False)


def _markdown(lines: list[list[str]], caption: str) -> str:
    head, *rows = ([re.sub(r"([\\|*_`<\[&])", r"\\\1", cell) for cell in line] for line in lines)
    table = (f"| {' | '.join(line)} |\n" for line in (head, ["---"] * len(head), *rows))
    return f"{''.join(table)}\n{caption}\n"


def _latex(lines: list[list[str]], caption: str) -> str:
    escapes = str.maketrans(_IN_LATEX)
    head, *rows = (" & ".join(cell.translate(escapes) for cell in line) + r" \\" for line in lines)
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table*}\centering",
            rf"\caption{{{caption.translate(escapes)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(lines[0]) - 1)}}}\toprule",
            head + r"\midrule",
            *rows,
            r"\bottomrule\end{tabular}}\end{table*}" + "\n",
        ]
    )


def _draw(task: Task, rows: pd.DataFrame, stem: Path) -> None:
    """A figure of confusions and one of t-SNE maps, each with a panel for each method."""
    if rows.empty:
        return
    classes, across = np.unique(task.train.labels), min(3, len(rows))
    names = np.char.replace(classes, "$", r"\$")
    truth = np.searchsorted(classes, task.test.labels)
    source, target = (mapped_windows(each).labels for each in (task.train, task.test))
    mapped = names[np.searchsorted(classes, [*source, *target])]
    is_target = np.arange(len(mapped)) >= len(source)
    embedding = TSNE(max_iter=400, perplexity=min(30, len(mapped) / 4), random_state=0)
    shape = {"rows": math.ceil(len(rows) / across), "columns": across}
    confusions, maps = (plots.panels(**shape, height=4) for _ in range(2))
    for row, left, right in zip(rows.to_dict("records"), confusions, maps, strict=False):
        title = f"{row['method']}: {row['accuracy']:.1%}"
        guesses = np.searchsorted(classes, row["prediction"])
        plots.plot_confusion(truth, guesses, list(names), title, left)
        points = embedding.fit_transform(np.array(row["features"]))
        plots.plot_domains(points, mapped, is_target, right).set_title(title)
    for kind, axes in (("confusion", confusions), ("tsne", maps)):
        for ax in axes[len(rows) :]:
            ax.set_axis_off()
        figure, first = axes[0].figure.figure, rows.iloc[0]
        figure.set_figwidth(4.3 * across + 1.5)
        figure.suptitle(
            f"{first.source} to {first.target}, seed {first.seed}", parse_math=False, wrap=True
        )
        if kind == "tsne":
            figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
        save_figure(axes[0], f"{stem}-{kind}.png")
