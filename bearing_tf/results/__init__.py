"""Tables that take too long for a notebook. `bearing-tf reproduce table NAME` makes each again.

Those whose names start with `paper-` are quoted from the papers instead.
"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).parent


def load_results(name: str) -> pd.DataFrame:
    """One of the tables that ship with the package. Simulated rows are marked so.

    Args:
        name: Such as `rul`; a wrong one is answered with the list.

    Example:
        >>> from bearing_tf.results import load_results
        >>> load_results("onsets").bearing.nunique()
        17
    """
    names = sorted(path.stem for path in FOLDER.glob("*.csv"))
    if name not in names:
        raise ValueError(f"name must be one of {', '.join(names)}, but is {name!r}.")
    return pd.read_csv(FOLDER / f"{name}.csv", dtype={"bearing": str})


def summarise(
    table: pd.DataFrame, by: str | Sequence[str], columns: Sequence[str], digits: int = 4
) -> pd.DataFrame:
    """Each group's `median (least to most)`. A run that gave NaN is counted, never dropped.

    Args:
        table: Rows of results.
        by: The column or columns to group by.
        columns: Those to summarise.
        digits: After the decimal point.

    Example:
        >>> from bearing_tf.results import load_results, summarise
        >>> summarise(load_results("onsets"), "bearing", ["table_onset_s"], 0).loc["1_2"].item()
        '8250'
    """

    table = table.reset_index(drop=True)

    def spread(values: pd.Series) -> str:
        text = f"{values.median():.{digits}f}"
        if values.nunique() > 1:
            text += f" ({values.min():.{digits}f} to {values.max():.{digits}f})"
        diverged = "diverged" in table and table.diverged[values.index[values.isna()]].all()
        lost = "diverged" if diverged else "gave no result"
        missing = f"{values.isna().sum()} of {len(values)} {lost}"
        return missing if values.isna().all() else f"{text}; {missing}" if values.hasnans else text

    return table.groupby(by, sort=False)[list(columns)].agg(spread)


def paired_difference(
    table: pd.DataFrame,
    first: str,
    second: str,
    score: str = "mse_degradation",
    over: str | Sequence[str] = "bearing",
) -> pd.Series:
    """The mean of one method's score less another's, with Student's paired 95% interval.

    Seeds are not new evidence about bearings, so each bearing counts once, by its median.

    Args:
        table: With the columns `method`, `score` and `over`.
        first, second: The two methods.
        score: The column to compare.
        over: What is paired, such as `["source", "target"]` for loads or rigs.

    Returns:
        `difference`, its interval from `low` to `high`, and the number of `pairs`. `runs` is how
        many runs of the two methods the interval rests on, and `diverged` how many gave no score.
        The interval is NaN if those leave fewer than two pairs.

    Example:
        >>> from bearing_tf.results import load_results, paired_difference
        >>> bool(paired_difference(load_results("rul"), "tr-cnn-shrinkage", "constant").high < 0)
        True
    """
    import scipy.stats

    keys = [over] if isinstance(over, str) else list(over)
    runs = table[table.method.isin([first, second])]
    medians = runs.groupby([*keys, "method"])[score].median().unstack()
    if (shared := runs.groupby(keys).method.nunique().eq(len({first, second})).sum()) < 2:
        raise ValueError(
            f"An interval needs {first!r} and {second!r} to be run on at least two of {over!r}, "
            f"but they share {shared}."
        )
    pairs = medians.dropna()
    low = high = float("nan")
    if len(pairs) > 1:
        low, high = scipy.stats.ttest_rel(pairs[first], pairs[second]).confidence_interval()
    return pd.Series(
        {
            "difference": (pairs[first] - pairs[second]).mean(),
            "low": low,
            "high": high,
            "pairs": len(pairs),
            "runs": runs.groupby(keys)[score].count()[pairs.index].sum(),
            "diverged": runs[score].isna().sum(),
        }
    )
