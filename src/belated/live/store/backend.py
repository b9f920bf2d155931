"""The protocols that SQLite and PostgreSQL each implement for the store."""

from collections.abc import Collection, Sequence
from typing import Any, Literal, Protocol

Purpose = Literal["read", "write", "migrate"]
Rows = list[tuple[Any, ...]]

# The remedies for failures that a retry would not mend.
RESTORE = "restore it from a backup"
UNSTORABLE = "leave out that character, or move to a database whose encoding is UTF8"


class Transaction(Protocol):
    """Runs SQL, in which `?` stands for each parameter."""

    lock: str  # the suffix that makes the SELECT of a learner by name lock out other writers
    version: str | None  # the stored format's, which a write transaction reads as it begins
    size: str  # the SQL function that measures a text cheaply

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

    def delete_events(self, learner: int, numbers: Collection[int]) -> None:
        """Delete a learner's events that have these numbers."""

    def tables(self) -> set[str]:
        """Return the names of the tables that are visible to this connection."""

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
        """Return how to mend a failure, or None if it may pass by itself."""

    def adopt(self, connection: Any) -> None:
        """Apply the settings that persist, once the database is known to be Belated's."""

    def vacuum(self, connection: Any) -> None:
        """Remove what traces of deleted rows can be removed."""

    def time(self, transaction: Transaction) -> float:
        """Return the time by a clock other than this machine's wall clock."""
