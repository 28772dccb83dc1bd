"""Every job that reads records, through each door, beside the peers. Nothing else should run meanwhile."""

import argparse
import compileall
import sys
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from baselines import plain_session
from measure import Contender, compare, process
from orders import orders
from tasks import EVERYDAY, TASKS, Task, in_pyspark

import uniques

HERE = Path(__file__).parent
BIN = Path(sys.executable).parent


def inputs(task: Task, folder: Path) -> list[Path]:
    return [folder / task.format, *([folder / "parquet"] if task.job == "compare" else [])]


def options(task: Task, folder: Path) -> dict[str, Any]:
    return {name: value.format(folder=folder) if name == "lookup" else value for name, value in task.options.items()}


def words(task: Task, folder: Path) -> list[Any]:
    listed = {name: value if isinstance(value, list) else [value] for name, value in options(task, folder).items()}
    flags = [f"--{name.replace('_', '-')}={value}" for name, values in listed.items() for value in values if value]
    return [task.job, *inputs(task, folder), *flags]


def peer(tool: str, name: str, folder: Path, *launcher: Any) -> Any:
    return process(lambda target: [*(launcher or [sys.executable]), HERE / "tasks.py", tool, name, folder, target])


def shell(name: str, task: Task, folder: Path) -> dict[str, Any]:
    runs = {"uniques": process(lambda target: [sys.executable, "-m", "uniques", *words(task, folder), "-o", target])}
    runs |= {"DuckDB": peer("duckdb", name, folder)} if task.sql else {}
    return runs | ({"Polars": peer("polars", name, folder)} if task.chain else {})


def submit(name: str, task: Task, folder: Path) -> dict[str, Any]:
    launcher = ["env", f"PYSPARK_PYTHON={sys.executable}", BIN / "spark-submit", "--driver-memory", "4g"]
    ours = process(lambda target: [*launcher, HERE.parent / "app/submit.py", *words(task, folder), "-o", target])
    return {"uniques": ours} | ({"PySpark": peer("pyspark", name, folder, *launcher)} if task.sql else {})


def warm(_: str, task: Task, folder: Path) -> dict[str, Any]:
    """In one session that the caller made with Spark's defaults."""

    def ours(target: Path) -> None:
        how = options(task, folder)
        uniques.run(task.job, inputs(task, folder), spark=session(), output=target, **how).frame.unpersist()

    return {"uniques": ours} | ({"PySpark": partial(in_pyspark, session(), task, folder)} if task.sql else {})


@cache
def session() -> Any:
    spark = plain_session()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def measured(door: Any, name: str, folder: Path, rounds: int) -> dict[str, Any]:
    task = TASKS[name]
    contenders = {}
    for who, run in door(name, task, folder).items():
        extra_lines = task.header_lines and task.header_lines * (who == "uniques")
        contenders[who] = Contender(run, folder / task.format, extra_lines)
    return compare(contenders, rounds)


def main() -> None:
    doors = {door.__name__: door for door in (shell, warm, submit)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--doors", nargs="+", choices=doors, default=["shell"])
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--rows", nargs="+", type=int, default=[10_000, 6_000_000])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=Path(".cache/workloads"))
    given = parser.parse_args()
    # As pip would have done.
    compileall.compile_dir(Path(uniques.__file__).parent, quiet=1)
    for door, rows in ((door, rows) for door in given.doors for rows in given.rows):
        print(f"\n{door}, {rows:,} orders: seconds (median of {given.rounds}), and our time over the faster peer's")
        ratios = {}
        for name in given.tasks:
            if door == "warm":
                measured(warm, name, orders(given.cache.absolute(), min(rows, 200_000)), 1)
            figures = measured(doors[door], name, orders(given.cache.absolute(), rows), given.rounds)
            ours, *peers = figures.values()
            ratios |= {name: ours.seconds / min(each.seconds for each in peers)} if peers else {}
            times = "".join(f"{who:>9}{each.seconds:6.2f}" for who, each in figures.items())
            memory = f"{ours.peak_gib:5.1f} GiB" if ours.peak_gib else ""
            print(f"  {name:15}{times:45}{f'{ratios[name]:5.2f} x' if peers else '':7}{memory}", flush=True)
        if everyday := [ratio for name, ratio in ratios.items() if name in EVERYDAY]:
            print(f"  geometric mean of {len(everyday)} everyday tasks: {geometric_mean(everyday):.2f}")


if __name__ == "__main__":
    main()
