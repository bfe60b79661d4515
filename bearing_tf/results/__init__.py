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
        >>> summarise(load_results("onsets"), "bearing", ["table_onset_s"], 0).loc["1_2"].item()
        '8250'
    """

    def spread(values: pd.Series) -> str:
        text = f"{values.median():.{digits}f}"
        if values.nunique() > 1:
            text += f" ({values.min():.{digits}f} to {values.max():.{digits}f})"
        return text + (f", {values.isna().sum()} without a result" if values.hasnans else "")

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
        `difference`, its interval from `low` to `high`, and the number of `pairs`.

    Example:
        >>> bool(paired_difference(load_results("rul"), "tr-cnn", "constant").high < 0)
        True
    """
    import scipy.stats

    medians = table.pivot_table(score, over, "method", "median")
    pairs = medians.reindex(columns=[first, second]).dropna()
    if len(pairs) < 2:
        raise ValueError(
            f"An interval needs {first!r} and {second!r} to have a score on at least two of "
            f"{over!r}, but they share {len(pairs)}."
        )
    low, high = scipy.stats.ttest_rel(pairs[first], pairs[second]).confidence_interval()
    difference = (pairs[first] - pairs[second]).mean()
    return pd.Series({"difference": difference, "low": low, "high": high, "pairs": len(pairs)})
