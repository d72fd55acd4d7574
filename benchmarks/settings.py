"""What the command line asks of a suite."""

from pathlib import Path
from typing import NamedTuple


class Settings(NamedTuple):
    """The cases to run, where public tables are, and how many threads to use."""

    names: list[str]
    folder: Path | None
    threads: int

    def wants(self, case: str) -> bool:
        """Say whether a case's name has one of the parts asked for, if any were."""
        return any(part in case for part in self.names or [""])

    def has(self, table: str) -> bool:
        """Say whether the folder has a public table."""
        return self.folder is not None and self.path(table).exists()

    def path(self, table: str) -> Path:
        """Locate a public table."""
        return (self.folder or Path()) / f"{table}.parquet"
