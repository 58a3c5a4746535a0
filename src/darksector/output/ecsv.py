"""The writer for ECSV, Astropy's format for tables with units."""

from csv import QUOTE_ALL

from astropy.io.ascii import Ecsv
from astropy.table import Table


def as_ecsv(table: Table) -> str:
    writer = Ecsv()
    if table.columns[0].dtype.kind == "U":  # unquoted, a row that starts with # would be read as a comment
        writer.data.splitter.quoting = QUOTE_ALL
    return "\n".join(writer.write(table)) + "\n"
