"""Times the bulk export pipeline on many small tables, and on one large one.

Usage: export.py PQFOLD [TABLES [ROWS]], by default 200 tables and 5,000,000 rows
"""

import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "queries" / "pipeline-bulk-export"
SMALL_ROWS = 100
RUNS = 3
TABLE = """
CREATE TABLE {name} (Id INT, Customer NVARCHAR(40), Placed DATETIME2, Quantity INT, Amount DECIMAL(9, 2));
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
INSERT INTO {name}
SELECT i, 'Customer ' || (i % 9973), datetime(1767225600 + i * 7, 'unixepoch'), i % 17, (i % 100000) / 100.0 FROM n;
"""


def count_lines(file: Path) -> int:
    with file.open("rb") as lines:
        return sum(1 for _ in lines)


def export(pqfold: Path, tables: int, rows: int) -> float:
    """Gives the median time of a run, in seconds."""
    with tempfile.TemporaryDirectory() as folder:
        job = Path(shutil.copytree(EXAMPLE, Path(folder, "job"), ignore=shutil.ignore_patterns("data", ".pqfold")))
        (job / "data").mkdir()
        with closing(sqlite3.connect(job / "data" / "shop.db")) as shop:
            script = "".join(TABLE.format(name=f"T{number}", rows=rows) for number in range(tables))
            shop.executescript(f"BEGIN; {script} COMMIT;")
        times = []
        for _ in range(RUNS):
            shutil.rmtree(job / "data" / "exports", ignore_errors=True)
            started = time.perf_counter()
            subprocess.run([pqfold, "pipeline", job], check=True, capture_output=True)
            times.append(time.perf_counter() - started)
        assert [count_lines(file) for file in (job / "data" / "exports").iterdir()] == [1 + rows] * tables
    return statistics.median(times)


def main() -> None:
    pqfold = Path(sys.argv[1]).resolve()
    tables = int(sys.argv[2]) if len(sys.argv) > 2 else 200
    rows = int(sys.argv[3]) if len(sys.argv) > 3 else 5_000_000
    print(f"{tables} tables of {SMALL_ROWS} rows: {export(pqfold, tables, SMALL_ROWS):.2f} s")
    print(f"1 table of {rows:,} rows: {export(pqfold, 1, rows):.2f} s")


if __name__ == "__main__":
    main()
