"""Times pqfold beside DuckDB, Polars and CPython, as whole processes, and checks that their results agree.

It needs the packages of `requirements.txt`, GNU time and PostgreSQL's server. With `--data DIR`, a job can then be run
by hand in `DIR/ROWS`: `pqfold run queries --query JOB -o out.parquet`, or `pqfold refresh loads --query JOB`.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import data
from jobs import ALGORITHMS, JOBS, SPILLING, STREAMING, Job
from trial import Failure, Figures, Trial, agree, python

HERE = Path(__file__).resolve().parent
PEERS = {"DuckDB": "import duckdb", "Polars": "import polars"}
SECTIONS = ["jobs", "interpreter", "memory"]


def line(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    line(*columns)
    print("|---" * len(columns) + "|")


@dataclass
class Benchmark:
    options: argparse.Namespace
    root: Path
    failures: list[str] = field(default_factory=list)

    def wants(self, name: str) -> bool:
        return not self.options.only or any(text in name for text in self.options.only)

    def trial(self, folder: Path, job: Job | None = None) -> Trial:
        return Trial(folder, self.options.repeats, self.options.timeout, job)

    def pqfold(self, *arguments: str) -> list[list[str]]:
        return [[*shlex.split(self.options.under), self.options.pqfold, *arguments]]

    def command(self, job: Job, *more: str) -> list[list[str]]:
        start = ["refresh", "loads"] if job.is_load else ["run", "queries", "-o", "out.parquet"]
        return self.pqfold(*start, "--query", job.name, *more)

    def peer(self, trial: Trial, name: str, programs: list[str]) -> Figures:
        """Its figures are kept beside the data, for `--alone`."""
        kept = trial.folder / "figures" / f"{name}.json"
        if self.options.alone and kept.exists():
            return Figures(**json.loads(kept.read_text()))
        figures = trial.fastest([python(program) for program in programs])
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(asdict(figures)))
        return figures

    def peers(self, trial: Trial, job: Job) -> dict[str, Figures]:
        return {
            tool: self.peer(trial, f"{job.name}.{tool}", programs) for tool, programs in job.peers.items() if programs
        }

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            line(name, "failed")
            print(f"{name}: {failure}", file=sys.stderr)
            self.failures.append(name)

    @contextmanager
    def prepared(self, job: Job, rows: int) -> Iterator[Trial]:
        folder = self.root / str(rows)
        for scripts in ("queries", "loads"):
            shutil.rmtree(folder / scripts, ignore_errors=True)
            shutil.copytree(HERE / scripts, folder / scripts)
        data.provide(job.needs, rows, folder)
        with ExitStack() as servers:
            if job.uses_postgres:
                port, config = servers.enter_context(data.postgres(rows)), folder / "loads" / "pqfold.toml"
                config.write_text(config.read_text().replace(":5432/", f":{port}/"))
                os.environ["BENCHMARK_POSTGRES"] = f"postgresql://postgres@127.0.0.1:{port}/postgres?sslmode=disable"
            yield self.trial(folder, job)

    def jobs(self) -> None:
        trial = self.trial(self.root)
        start = {tool: self.peer(trial, f"start.{tool}", [program]) for tool, program in PEERS.items()}
        heading("Start-up", "pqfold", *PEERS)
        line(trial.fastest(self.pqfold("run", "-e", "1")), *start.values())
        for rows in self.options.rows:
            self.jobs_of_size(rows, start)

    def jobs_of_size(self, rows: int, start: dict[str, Figures]) -> None:
        heading(f"{rows:,} rows", "Job", "pqfold", *PEERS, "Time", "Memory", "Start-up")
        jobs = [job for job in JOBS if self.wants(job.name)]
        ratios: dict[str, dict[str, float]] = {"Time": {}, "Memory": {}}
        for job in jobs:
            with self.attempt(job.name), self.prepared(job, rows) as trial:
                peers = self.peers(trial, job)
                ours = trial.fastest(self.command(job))
                agree([ours, *peers.values()])
                tool = min(peers, key=lambda tool: peers[tool].seconds)
                time = ratios["Time"][job.name] = ours.seconds / peers[tool].seconds
                memory = ratios["Memory"][job.name] = ours.megabytes / peers[tool].megabytes
                share = f"{min(1, start[tool].seconds / peers[tool].seconds):.0%}"
                line(job.name, ours, *(peers.get(tool, "") for tool in PEERS), f"{time:.2f}", f"{memory:.2f}", share)
        print("\nTime and memory are over the faster peer's. Start-up is the share of its time that `import` takes.")
        for measure, of in ratios.items():
            if of:
                mean, worst = statistics.geometric_mean(of.values()), max(of, key=of.__getitem__)
                print(f"{measure}: geometric mean {mean:.2f} over {len(of)} jobs, worst {of[worst]:.2f} ({worst}).")
        for job in jobs:
            if job.most_rows and rows > job.most_rows[0]:
                print(f"`{job.name}` has {job.most_rows[0]:,} rows, {job.most_rows[1]}.")

    def interpreter(self) -> None:
        heading("The interpreter", "Algorithm", "pqfold", "CPython", "Time")
        trial = self.trial(self.root)
        for name in filter(self.wants, ALGORITHMS):
            with self.attempt(name):
                theirs = self.peer(trial, name, [f"def main():{ALGORITHMS[name]}\nprint(main())"])
                ours = trial.fastest(self.pqfold("run", str(HERE / "interpreter" / f"{name}.pq"), "--format", "json"))
                agree([ours, theirs])
                line(name, ours, theirs, f"{ours.seconds / theirs.seconds:.2f}")

    def memory(self) -> None:
        rows, limit = max(self.options.rows), self.options.memory_limit
        heading("Tenfold input", "Job", f"{rows // 10:,} rows", f"{rows:,} rows", "Growth of memory")
        for job in JOBS:
            if job.name in STREAMING and self.wants(job.name):
                with self.attempt(job.name):
                    runs = []
                    for size in (rows // 10, rows):
                        with self.prepared(job, size) as trial:
                            runs.append(trial.once(*self.command(job)))
                    line(job.name, *runs, f"{runs[1].megabytes / runs[0].megabytes:.2f}")
        heading(f"Spilling at {rows:,} rows", "Job", "No limit", f"`--memory-limit {limit}`")
        for job in SPILLING:
            if self.wants(job.name):
                with self.attempt(job.name), self.prepared(job, rows) as trial:
                    runs = [trial.checked(*self.command(job, *more)) for more in ([], ["--memory-limit", limit])]
                    agree([*runs, self.peer(trial, f"{job.name}.DuckDB", job.peers["DuckDB"])])
                    line(job.name, *runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("pqfold", type=lambda path: str(Path(path).resolve()), help="a release build")
    add("--rows", type=int, nargs="+", default=[1_000, 100_000, 5_000_000])
    add("--only", nargs="+", metavar="TEXT", help="the jobs whose names hold one of these")
    add("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    add("--repeats", type=int, default=3)
    add("--data", type=Path, metavar="DIR", help="keeps the data and the peers' figures between runs")
    add("--alone", action="store_true", help="runs no peer whose figures DIR has")
    add("--under", default="", metavar="COMMAND", help="runs pqfold under this, such as 'perf record -g'")
    add("--timeout", type=float, default=600, metavar="SECONDS", help="fails a run that takes longer")
    add("--memory-limit", default="64MB", help="for the jobs that must spill")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options, (options.data or Path(scratch)).resolve())
        benchmark.root.mkdir(parents=True, exist_ok=True)
        for section in options.sections:
            getattr(benchmark, section)()
    if benchmark.failures:
        sys.exit(f"These failed: {', '.join(benchmark.failures)}")


if __name__ == "__main__":
    main()
