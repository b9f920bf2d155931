"""Add sets of actions, rankings, deferral, rewards by subject, totals, and housekeeping's tables.

Decisions of format 1 keep their actions inside their requests, so the events are not rewritten.
"""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

_SKEW = 60  # seconds by which clocks may honestly differ


def upgrade() -> None:
    op.add_column("learners", sa.Column("uid", sa.Text, nullable=False, server_default=""))
    op.add_column(
        "learners", sa.Column("reports", sa.BigInteger, nullable=False, server_default="0")
    )
    op.add_column("events", sa.Column("action_set", sa.BigInteger))
    op.add_column("events", sa.Column("size", sa.Integer))
    op.add_column("events", sa.Column("deferred", sa.Boolean))
    op.add_column("events", sa.Column("ranking", sa.Text))
    op.add_column("events", sa.Column("item", sa.Text))
    op.add_column("events", sa.Column("state", sa.Text))
    op.drop_index("decisions_by_subject")
    for name, given, columns in [
        ("decisions_by_action_set", "action_set IS NOT NULL", ["action_set"]),
        ("events_by_subject", "subject IS NOT NULL", ["subject", "key", "at", "number"]),
        ("unmatched_rewards", "subject IS NOT NULL AND decision IS NULL", ["subject", "at"]),
    ]:
        where = sa.text(given)
        op.create_index(
            name, "events", ["learner", *columns], sqlite_where=where, postgresql_where=where
        )
    op.create_table(
        "action_sets",
        _learner(),
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("content", sa.Text, nullable=False),
    )
    op.create_index("action_sets_by_digest", "action_sets", ["learner", "digest"], unique=True)
    op.create_table("retired", _learner(), sa.Column("content", sa.Text, nullable=False))
    op.create_table(
        "unvacuumed",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("cause", sa.Text, nullable=False),
    )
    op.drop_table("snapshots")
    op.create_table(
        "snapshots",
        _learner(),
        sa.Column("part", sa.Text, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    _add_periods()
    _unmark_joined_rewards()
    _thaw_stamps()
    if (
        op.get_bind().dialect.name == "sqlite"
    ):  # format 1 counted scrubbed generations in the header
        op.execute(
            "INSERT INTO unvacuumed SELECT 'format 1', 'erasure' FROM pragma_user_version "
            "WHERE user_version < (SELECT total(generation) FROM learners)"
        )
    else:
        _copy_grants(["action_sets", "retired", "unvacuumed", "snapshots"])
        _copy_grants(["states", "exposures", "moves", "totals"])


def _add_periods() -> None:
    def key(name: str) -> sa.Column[Any]:
        kind = sa.BigInteger if name == "period" else sa.Text
        return sa.Column(name, kind, primary_key=True, autoincrement=False)

    op.create_table(
        "states",
        *(_learner(), key("state")),
        sa.Column("action", sa.Text),
        sa.Column("probability", sa.Double),
        sa.Column("since", sa.BigInteger),
        sa.Column("until", sa.BigInteger),
        sa.Column("offered", sa.Text),
    )
    op.create_table(
        "exposures",
        *(_learner(), key("period"), key("state"), key("action")),
        sa.Column("decisions", sa.BigInteger),
    )
    op.create_table(
        "moves",
        *(_learner(), key("state"), key("action"), key("successor")),
        sa.Column("often", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "totals",
        *(_learner(), key("period"), key("state")),
        sa.Column("value", sa.Double, nullable=False),
        sa.Column("first", sa.Double, nullable=False),
        sa.Column("stamp", sa.Double, nullable=False),
        sa.Column("earlier", sa.Text, nullable=False),
    )


def _copy_grants(tables: list[str]) -> None:
    """Give whoever may use the events the same rights to the new tables."""
    rights = sa.text(
        "SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END "
        "FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) "
        "WHERE oid = 'events'::regclass"
    )
    for right, role in op.get_bind().execute(rights).all():
        grant = f"GRANT {right} ON {', '.join(tables)} TO {role}"  # regrole has quoted it
        op.execute(grant.replace(":", r"\:"))


def _learner() -> sa.Column[int]:
    return sa.Column("learner", sa.Integer, primary_key=True, autoincrement=False)


def _unmark_joined_rewards() -> None:
    op.execute(
        "UPDATE events SET early = NULL WHERE early IS NOT NULL AND EXISTS ("
        "SELECT 1 FROM events other WHERE other.learner = events.learner "
        "AND other.decision = events.decision AND other.kind = 'decision')"
    )


def _thaw_stamps() -> None:
    """After a write by a clock that was ahead, format 1 gave every later event that same time.

    Each also kept its own clock's reading, which is the true time if the stamp is still to come.
    """
    thaw = sa.text(
        "UPDATE events SET at = CASE WHEN at = stamp THEN clock ELSE at END, stamp = clock "
        "WHERE learner IN (SELECT id FROM learners WHERE last_stamp > :soon) "
        f"AND stamp > :soon AND stamp > clock + {_SKEW}"
    )
    op.execute(thaw.bindparams(soon=time.time() + _SKEW))
