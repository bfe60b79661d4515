"""A monitor's state and its rows in one SQLite file, so that they can never disagree."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from bearing_tf.rul.monitor.channel import ChannelReport
from bearing_tf.rul.monitor.monitor import Report
from bearing_tf.storage import PathLike

FORMAT = 3
_APPLICATION_ID = 0x42544601  # marks the file as ours
_CREATE = f"""
    PRAGMA application_id = {_APPLICATION_ID};
    CREATE TABLE rows (snapshot INTEGER PRIMARY KEY, file TEXT, report TEXT, stamp TEXT);
    CREATE TABLE monitor (only INTEGER PRIMARY KEY, state TEXT, source TEXT);"""
_UPGRADE_FROM_1 = "ALTER TABLE rows ADD COLUMN stamp TEXT;"


class Row(NamedTuple):
    """A report, the name of its file unless that is missing, and what the file was when read."""

    file: str | None
    report: Report
    stamp: str | None


def _report(channels: Sequence[list] = (), **fields: Any) -> Report:
    return Report(**fields, channels=tuple(ChannelReport(*each) for each in channels))


class Journal:
    """What has been read and said so far. With no path, nothing is kept."""

    def __init__(self, path: PathLike | None) -> None:
        self.path = Path(path).expanduser() if path else None
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._explained():
            self._db = sqlite3.connect(self.path or "", timeout=0.5)
            self._db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
            script = _CREATE
            if self._ask("SELECT count(*) FROM sqlite_master"):
                version = self._ask("PRAGMA user_version")
                if self._ask("PRAGMA application_id") != _APPLICATION_ID or version > FORMAT:
                    self.close()
                    raise ValueError(f"{path} is another program's file, or a newer bearing_tf's.")
                script = _UPGRADE_FROM_1 if version == 1 else ""
            # This also finds out at once whether the file can be written.
            self._db.executescript(f"BEGIN; {script} PRAGMA user_version = {FORMAT}; COMMIT;")

    def state(self) -> tuple[str, dict] | None:
        """The monitor's `dumps` after the last row, and what it was reading."""
        with self._explained():
            row = self._db.execute("SELECT state, source FROM monitor").fetchone()
            return (row[0], json.loads(row[1])) if row else None

    def rows(self) -> list[Row]:
        with self._explained():
            query = "SELECT CAST(file AS BLOB), report, stamp FROM rows ORDER BY snapshot"
            return [
                Row(file and os.fsdecode(file), _report(**json.loads(report)), stamp)
                for file, report, stamp in self._db.execute(query)
            ]

    def add(self, rows: Sequence[Row], state: str, source: dict) -> None:
        """All is written, or nothing."""
        values = [
            (report.snapshot, file and os.fsencode(file), json.dumps(report._asdict()), stamp)
            for file, report, stamp in rows
        ]
        with self._explained(), self._db:
            self._db.executemany("INSERT INTO rows VALUES (?, ?, ?, ?)", values)
            self._db.execute("REPLACE INTO monitor VALUES (0, ?, ?)", [state, json.dumps(source)])

    def close(self) -> None:
        self._db.close()

    def _ask(self, query: str) -> int:
        return self._db.execute(query).fetchone()[0]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:  # locked, read-only, full or unreachable
            raise OSError(
                f"The state {self.path} is in use or cannot be written ({error}). What it held "
                "before is safe."
            ) from None
        except (sqlite3.DatabaseError, json.JSONDecodeError, TypeError) as error:
            raise ValueError(
                f"{self.path} is damaged, or is not a monitor's state ({error}). It has been left "
                "as it is; name a new state to replay the folder."
            ) from None
