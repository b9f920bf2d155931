"""What the store needs of a database, which differs between SQLite and PostgreSQL."""

from collections.abc import Collection, Sequence
from typing import Any, Literal, Protocol

Purpose = Literal["read", "write", "migrate"]
Rows = list[tuple[Any, ...]]

# The remedies for failures that a retry would not mend.
RESTORE = "restore it from a backup"
UNSTORABLE = "leave out that character, or move to a database whose encoding is UTF8"


class Transaction(Protocol):
    """Runs SQL, in which `?` stands for each parameter."""

    lock: str  # ends the SELECT of a learner by name, if other writers must wait for it
    version: str | None  # of the format, which one that writes reads as it begins
    size: str  # the function that measures a text cheaply

    def run(self, sql: str, *parameters: Any) -> Rows:
        """Return a statement's rows."""

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        """Add some rows."""

    def select(
        self,
        columns: str,
        table: str,
        learner: int,
        key: str,
        values: Collection[Any],
        also: str = "",
        *parameters: Any,
    ) -> Rows:
        """Return a learner's rows whose `key`, which has an index, is one of the values.

        `also` is a further condition, which starts with AND.
        """

    def change(self, sql: str, learner: int, numbers: Collection[int]) -> None:
        """Run a DELETE or UPDATE of `events`, which has no WHERE, on some of a learner's."""

    def tables(self) -> set[str]:
        """Return the names of the tables in sight."""

    def commit(self) -> None:
        """End the transaction, durably."""


class Backend(Protocol):
    """One database."""

    name: str  # for messages, so it holds no password
    dialect: str  # as SQLAlchemy names it
    shared: bool  # whether other applications may keep tables beside ours
    most_connections: int
    failure: type[Exception]  # what its driver raises

    def connect(self) -> Any:
        """Return a connection of the driver's, which starts no transaction by itself."""

    def begin(self, connection: Any, purpose: Purpose) -> Transaction:
        """Start a transaction. One that migrates keeps every writer out."""

    def remedy(self, error: Exception) -> str | None:
        """Say how to mend a failure, or None if it may pass by itself."""

    def adopt(self, connection: Any) -> None:
        """Make lasting settings, now that the database is known to be ours."""

    def vacuum(self, connection: Any) -> None:
        """Remove what traces of deleted rows can be removed."""

    def time(self, transaction: Transaction) -> float:
        """Return the time by a clock other than this machine's wall clock."""
