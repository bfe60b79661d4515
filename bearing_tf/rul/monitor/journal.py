"""A monitor's state and its rows in one SQLite file, so that they can never disagree."""

import json
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from bearing_tf.rul.monitor.monitor import Report
from bearing_tf.storage import PathLike

FORMAT = 1
_APPLICATION_ID = 0x42544601  # marks the file as ours


class Journal:
    """What has been read and said so far. With no path, nothing is kept."""

    def __init__(self, path: PathLike | None) -> None:
        if path:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
        try:
            self._db = sqlite3.connect(path or "", timeout=0.5)
            self._open(path)
        except sqlite3.DatabaseError as error:
            raise ValueError(f"{path} is in use, or is not a monitor's state ({error}).") from None

    def _open(self, path: PathLike | None) -> None:
        def ask(query: str) -> int:
            return self._db.execute(query).fetchone()[0]

        self._db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
        if not ask("SELECT count(*) FROM sqlite_master"):
            self._db.executescript(
                f"""BEGIN;
                PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT};
                CREATE TABLE rows (snapshot INTEGER PRIMARY KEY, file TEXT, report TEXT);
                CREATE TABLE monitor (only INTEGER PRIMARY KEY, state TEXT, source TEXT);
                COMMIT;"""
            )
        if ask("PRAGMA application_id") != _APPLICATION_ID or ask("PRAGMA user_version") > FORMAT:
            self.close()
            raise ValueError(f"{path} is another program's file, or a newer bearing_tf's.")

    def state(self) -> tuple[str, dict] | None:
        """The monitor's `dumps` after the last row, and what it was reading."""
        row = self._db.execute("SELECT state, source FROM monitor").fetchone()
        return (row[0], json.loads(row[1])) if row else None

    def rows(self) -> list[tuple[str | None, Report]]:
        """Each report, with the name of its file."""
        stored = self._db.execute("SELECT file, report FROM rows ORDER BY snapshot")
        return [(file, Report(**json.loads(report))) for file, report in stored]

    def add(self, rows: Sequence[tuple[str | None, Report]], state: str, source: dict) -> None:
        """All is written, or nothing."""
        values = [(report.snapshot, file, json.dumps(report._asdict())) for file, report in rows]
        with self._db:
            self._db.executemany("INSERT INTO rows VALUES (?, ?, ?)", values)
            self._db.execute("REPLACE INTO monitor VALUES (0, ?, ?)", [state, json.dumps(source)])

    def close(self) -> None:
        self._db.close()
