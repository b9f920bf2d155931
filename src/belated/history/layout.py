"""What a user says about a log: which column is which, and which rows to keep."""

from collections.abc import Sequence
from dataclasses import dataclass

from belated.core.errors import BelatedError, quote
from belated.tables import Source
from belated.tables.dates import Order
from belated.tables.names import plain

_DATES = "--decided COLUMN --outcome-at COLUMN"
_DURATIONS = "--duration COLUMN --event COLUMN"
_TWO_FILES = f"--outcomes FILE --subject COLUMN {_DATES}"
_EVENTS = (
    "--decision-when COLUMN=VALUE --outcome-when COLUMN=VALUE --subject COLUMN --decided COLUMN"
)


@dataclass(frozen=True, eq=False)
class Layout:
    """The flags that describe a log. Each field is the commands' flag of that name."""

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
    outcomes: Source | None = None
    decision_when: str | None = None
    outcome_when: str | None = None
    last_seen: str | None = None
    never: Sequence[str] = ()
    probability: str | None = None
    encoding: str | None = None
    policy: Sequence[str] = ()

    def __post_init__(self) -> None:
        for applies, problem, example in self._conflicts():
            if applies:
                raise BelatedError(f"{problem}; a set of flags that fits is {example}")
        if (self.as_of or self.since) and not self.decided:
            raise BelatedError(
                "--as-of and --since need the decisions' dates; add --decided COLUMN"
            )
        chosen = [self.action, self.decided, self.last_seen, self.probability, *self.context]
        came = [self.outcome_at, self.duration, self.event, self.value]
        for names in (chosen, came) if self.separate else (chosen + came,):
            given = [*filter(None, names)]
            keys = [*map(plain, given)]
            if twice := [name for name in given if keys.count(plain(name)) > 1]:
                raise BelatedError(f"two flags name column {quote(twice[0])}; give each its own")

    @property
    def separate(self) -> bool:
        """Whether outcomes are rows of their own, and not cells in the rows of their decisions."""
        return self.outcomes is not None or bool(self.outcome_when)

    @property
    def outcome_time(self) -> str | None:
        """The column that dates an outcome. A table of events has one for both kinds of row."""
        events = self.outcome_when and self.outcomes is None and not self.duration
        return self.outcome_at or (self.decided if events else None)

    @property
    def timed(self) -> bool:
        """Whether the log says when outcomes came. If not, they have all finished."""
        return bool(self.outcome_time or self.duration)

    @property
    def final_codes(self) -> list[str]:
        """The codes in the column of `event` after which no outcome can come, such as "Lost"."""
        event = self.event or ""
        ours = plain(event), plain(event.rsplit("=", 1)[0])
        pairs = (word.rsplit("=", 1) for word in self.never if "=" in word)
        return [code for column, code in pairs if event and plain(column) in ours]

    def filters(self) -> dict[str, list[str]]:
        """Return the lists given to `only`, by column. One with no COLUMN= lists actions."""
        lists: dict[str, list[str]] = {}
        for text in self.only:
            column, values = text.split("=", 1) if "=" in text else (self.action, text)
            is_action = plain(column) == plain(self.action)
            lists.setdefault(self.action if is_action else column, []).append(values)
        return lists

    def _conflicts(self) -> list[tuple[object, str, str]]:
        """Return each possible clash of flags: whether it applies, its message, and a fix."""
        one_file, conditions = self.outcomes is None, (self.decision_when, self.outcome_when)
        return [
            (
                any(text and "=" not in text for text in conditions),
                "--decision-when and --outcome-when take COLUMN=VALUE",
                _EVENTS,
            ),
            (
                one_file and any(conditions) and not all(conditions),
                "--decision-when and --outcome-when go together",
                _EVENTS,
            ),
            (
                self.separate and not (self.id or self.subject),
                "outcomes in rows of their own are joined by --id or --subject",
                _EVENTS if one_file else _TWO_FILES,
            ),
            (
                self.outcome_at and self.duration,
                "--outcome-at and --duration both say when outcomes came",
                f"{_DATES}, or {_DURATIONS}",
            ),
            (
                self.outcome_at and not self.decided,
                "--outcome-at needs the decisions' dates",
                _DATES if one_file else _TWO_FILES,
            ),
            (
                self.duration and not (self.event or self.never or self.separate),
                "--duration needs to know which durations ended in an outcome",
                _DURATIONS,
            ),
            (
                self.separate and self.decided and not (self.timed or self.id or self.event),
                "outcomes need their dates, to be joined to the decisions before them",
                _TWO_FILES,
            ),
            (
                not (self.timed or self.event or self.value or self.separate),
                "no flag names the outcomes",
                f"{_DATES}, or {_DURATIONS}, or --event COLUMN alone if all are finished",
            ),
            (
                self.last_seen and not (self.decided and self.timed),
                "--last-seen needs the dates of decisions and outcomes",
                f"{_DATES} --last-seen COLUMN",
            ),
            (
                sum("=" in word[1:] for word in self.never) > len(self.final_codes),
                "--never COLUMN=VALUE names a code in the column of --event",
                f"{_DATES} --event stage=won --never stage=lost",
            ),
        ]
