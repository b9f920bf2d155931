"""How large a table may be. Each limit is far above a log of five million decisions."""

from belated.core.errors import BelatedError

MAX_BYTES = 4_000_000_000  # 800 bytes for each row of such a log
MAX_WORKBOOK_BYTES = 1_000_000_000  # unzipped; a workbook can only be loaded whole
MAX_ROWS = 50_000_000  # ten such logs; a Parquet file of a few kilobytes can hold more
MAX_COLUMNS = 2_000  # anything wider is a table on its side, or no table


def check_size(path: str, size: int, limit: int, unit: str) -> None:
    """Refuse a file that is past one of the limits."""
    if size > limit:
        raise BelatedError(
            f"{path} has more than {limit:,} {unit}, the most that can be read; "
            "save only the rows and columns that are needed"
        )
