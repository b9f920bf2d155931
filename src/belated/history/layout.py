"""What a user says about a log: which column is which, and which rows to keep."""

from collections.abc import Sequence
from dataclasses import dataclass

from belated.core.errors import BelatedError, quote
from belated.tables.dates import Order
from belated.tables.names import plain


@dataclass(frozen=True)
class Layout:
    """Each field is the command's flag of that name.

    A log has dates (`decided` and `outcome_at`) or durations (`duration` and `event`).
    """

    action: str
    decided: str | None = None
    outcome_at: str | None = None
    duration: str | None = None
    event: str | None = None
    value: str | None = None
    unit: str = "d"
    date_order: Order | None = None
    as_of: str | None = None
    since: str | None = None
    only: Sequence[str] = ()
    context: Sequence[str] = ()
    id: str | None = None
    subject: str | None = None

    def __post_init__(self) -> None:
        dates = self.decided and self.outcome_at and not (self.duration or self.event)
        durations = self.duration and self.event and not self.outcome_at
        if not (dates or durations):
            raise BelatedError(
                "say when the outcomes came in one of two ways: --decided COLUMN with "
                "--outcome-at COLUMN, or --duration COLUMN with --event COLUMN"
            )
        if (self.as_of or self.since) and not self.decided:
            raise BelatedError(
                "--as-of and --since need the decisions' dates; add --decided COLUMN"
            )
        roles = [plain(name) for name in self._roles()]
        if twice := [name for name in self._roles() if roles.count(plain(name)) > 1]:
            raise BelatedError(f"two flags name column {quote(twice[0])}; give each its own")

    def filters(self) -> dict[str, list[str]]:
        """Return the lists given to `only`, by column. One with no COLUMN= lists actions."""
        lists: dict[str, list[str]] = {}
        for text in self.only:
            column, values = text.split("=", 1) if "=" in text else (self.action, text)
            lists.setdefault(column, []).append(values)
        return lists

    def columns(self) -> list[str]:
        """Return every column that has to be read."""
        return [*self._roles(), *self.filters(), *filter(None, (self.id, self.subject))]

    def _roles(self) -> list[str]:
        named = self.decided, self.outcome_at, self.duration, self.event, self.value
        return [self.action, *filter(None, named), *self.context]
