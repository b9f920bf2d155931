"""The one reader of users' tables: delimited text, Excel workbooks and Parquet."""

from belated.core.sheets.formats import read_sheet
from belated.core.sheets.sheet import Sheet

__all__ = ["Sheet", "read_sheet"]
