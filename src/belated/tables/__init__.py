"""The one reader of users' tables: delimited text, Excel workbooks and Parquet."""

from belated.tables.formats import Source, read_sheet
from belated.tables.sheet import Sheet

__all__ = ["Sheet", "Source", "read_sheet"]
