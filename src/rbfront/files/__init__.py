"""Reading the tables that people really have, and writing results beside them."""

from rbfront.files.reader import read_table
from rbfront.files.table import Table
from rbfront.files.writer import write_csv

__all__ = ["Table", "read_table", "write_csv"]
