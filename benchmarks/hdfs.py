"""`uv` against plain PySpark, both from one HDFS on this machine: `python benchmarks/hdfs.py TRACK_LOG_FOLDER`.

Whole processes are timed, in turn. Nothing else should run on the machine meanwhile.
"""

import argparse
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from measure import Contender, compare, process

HERE = Path(__file__).resolve().parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    sys.path.append(str(HERE.parent / "tests"))
    start_hdfs = import_module("cluster.components.hadoop").hdfs

    with tempfile.TemporaryDirectory() as folder, start_hdfs(Path(folder)) as hdfs:
        hdfs.dfs("-put", arguments.logs.resolve(), "/track")
        source = f"{hdfs.url}/track"
        commands = {
            "uniques": lambda target: [sys.executable, "-m", "uniques", "uv", source, "-o", target],
            "plain PySpark": lambda target: [sys.executable, HERE / "baselines.py", "pyspark", "uv", source, target],
        }
        contenders = {name: Contender(process(command), arguments.logs) for name, command in commands.items()}
        for name, figures in compare(contenders, arguments.rounds).items():
            print(f"{name}: {figures.seconds:.1f} s, {figures.peak_gib:.1f} GiB")


if __name__ == "__main__":
    main()
