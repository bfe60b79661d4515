"""Tables that take too long for a notebook. `bearing-tf reproduce table NAME` makes each again.

Those whose names start with `paper-` are quoted from the papers instead.
"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).parent


def load_results(name: str) -> pd.DataFrame:
    """One of the tables that ship with the package. Simulated rows are marked so."""
    names = sorted(path.stem for path in FOLDER.glob("*.csv"))
    if name not in names:
        raise ValueError(f"name must be one of {', '.join(names)}, but is {name!r}.")
    return pd.read_csv(FOLDER / f"{name}.csv", dtype={"bearing": str})


def summarise(
    table: pd.DataFrame, by: str | Sequence[str], columns: Sequence[str], digits: int = 4
) -> pd.DataFrame:
    """Each group's `median (least to most)`. A run that gave NaN is counted, never dropped."""

    def spread(values: pd.Series) -> str:
        text = f"{values.median():.{digits}f}"
        if values.nunique() > 1:
            text += f" ({values.min():.{digits}f} to {values.max():.{digits}f})"
        return text + (f", {values.isna().sum()} without a result" if values.hasnans else "")

    return table.groupby(by, sort=False)[list(columns)].agg(spread)
