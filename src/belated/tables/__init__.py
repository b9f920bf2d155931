"""The one reader of users' tables: text, JSON Lines, workbooks, Parquet, archives and frames."""

from belated.tables.formats import Source, read_sheet
from belated.tables.sheet import Sheet

__all__ = ["Sheet", "Source", "read_sheet"]
