"""Runs one command on one job, and tells what it cost and what it gave."""

import os
import shutil
import signal
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb
from deltalake import DeltaTable
from jobs import Job


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Figures:
    seconds: float
    megabytes: float
    # What it printed, or a digest of the rows that it wrote.
    result: str

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"


def python(program: str) -> list[str]:
    """Python is spared the time that it takes to shut down."""
    return [sys.executable, "-uc", f"{program}\nimport os; os._exit(0)"]


def digest(job: Job, folder: Path) -> str:
    """The same for the same rows, whatever the order of the columns and their types of number."""
    with duckdb.connect() as utc:
        utc.execute("SET TimeZone = 'UTC'")
        if job.is_load:
            rows = utc.read_parquet(DeltaTable(folder / "lake").file_uris())
        else:
            rows = utc.read_parquet(str(folder / "out.parquet"), file_row_number=job.ordered)

        def cell(name: str, kind: str) -> str:
            if any(part in kind for part in ("INT", "DOUBLE", "DECIMAL")):
                # Sums differ in their last digits with the order of their terms.
                return f'round("{name}"::DOUBLE, 4)'
            return f'"{name}"::TIMESTAMP' if "TIMESTAMP" in kind else f'"{name}"'

        columns = sorted(zip(rows.columns, map(str, rows.types), strict=True))
        count, total = rows.aggregate(f"count(*), sum(hash({', '.join(cell(*c) for c in columns)}))").fetchall()[0]
        return f"{count} rows of {', '.join(name for name, _ in columns)} with hash {total}"


@dataclass(frozen=True)
class Trial:
    folder: Path
    repeats: int
    timeout: float
    job: Job | None = None

    def reset(self) -> None:
        if not self.job:
            return
        (self.folder / "out.parquet").unlink(missing_ok=True)
        shutil.rmtree(self.folder / "lake", ignore_errors=True)
        if "loaded" in self.job.needs:
            shutil.copytree(self.folder / "loaded", self.folder / "lake", copy_function=os.link)

    def once(self, command: list[str]) -> Figures:
        self.reset()
        started = time.perf_counter()
        pipe = subprocess.PIPE
        timed = ["time", "-f", "%M", *command]
        with subprocess.Popen(timed, cwd=self.folder, stdout=pipe, stderr=pipe, text=True, process_group=0) as process:
            try:
                printed, errors = process.communicate(timeout=self.timeout)
            except subprocess.TimeoutExpired:
                raise Failure(f"took more than {self.timeout:g} s") from None
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        seconds = time.perf_counter() - started
        if process.returncode != 0:
            raise Failure(errors.strip())
        return Figures(seconds, int(errors.split()[-1]) / 1024, printed.strip())

    def checked(self, command: list[str]) -> Figures:
        run = self.once(command)
        return Figures(run.seconds, run.megabytes, digest(self.job, self.folder)) if self.job else run

    def fastest(self, commands: list[list[str]]) -> Figures:
        """Runs each once, and repeats the fastest. Gives its median time and its greatest memory."""
        firsts = [(self.checked(command), command) for command in commands]
        first, command = min(firsts, key=lambda pair: pair[0].seconds)
        agree([run for run, _ in firsts])
        runs = [first, *(self.once(command) for _ in range(self.repeats - 1))]
        return Figures(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs), first.result)


def agree(runs: list[Figures]) -> None:
    if len({run.result for run in runs}) > 1:
        raise Failure("the results differ:\n" + "\n".join(run.result for run in runs))
