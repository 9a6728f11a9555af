"""A report's table as CSV that a spreadsheet opens without running any of it."""

import csv
import io
from datetime import UTC, datetime

from shophand.audit.report import TABLES, Report, TableName
from shophand.fencing import visible

_STARTS_A_FORMULA = frozenset("=+-@＝＋－＠")
# Where the list separator is a semicolon, a spreadsheet starts a new cell there, quotes or not.
_NO_BREAKS = str.maketrans({";": ",", "\t": " ", "\r": " ", "\n": " "})


def as_csv(report: Report, table: TableName) -> str:
    """It starts with a byte order mark, without which Excel misreads UTF-8."""
    columns = list(TABLES[table][1].model_fields)
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    writer.writerows([_cell(getattr(row, name)) for name in columns] for row in getattr(report, table) or ())
    return "\ufeff" + text.getvalue()


def _cell(value: object) -> object:
    """Figures stay figures, negative ones too."""
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S}"
    if not isinstance(value, str | list):
        return value
    text = visible((value if isinstance(value, str) else " ".join(value)).translate(_NO_BREAKS)).strip()
    return f"'{text}" if text[:1] in _STARTS_A_FORMULA else text
