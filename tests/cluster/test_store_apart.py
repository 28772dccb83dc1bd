"""The store in JVMs that the suite's own cannot stand for. A process has only one, so each gets a pytest of its own."""

import os
import subprocess
import sys
from pathlib import Path

from cluster.components.downloads import other_pyspark
from cluster.jobs import assert_succeeded

ROOT = Path(__file__).parents[2]
# Between them, these run every command of the store.
ON_OLDER_SPARK = [
    "tests/store/test_questions.py::test_answers_are_those_of_python_sets",
    "tests/store/test_commands.py::test_a_store_of_format_1_opens_and_goes_on",
    "tests/store/test_commands.py::test_ids_of_several_columns_in_an_archive_and_a_store_at_an_odd_path",
    "tests/store/test_commands.py::test_unload_after_days_are_dropped_is_exact_or_refused",
    "tests/store/test_repeats.py::test_parts_and_wholes_of_a_loaded_log",
    "tests/store/test_days.py::test_a_frame_loads_again_and_again_with_the_same_result",
    "tests/report/test_report.py::test_counts_and_retention_are_those_of_python_sets",
    "tests/report/test_report.py::test_rolling_windows_are_those_of_python_sets",
    "tests/report/test_report.py::test_each_top_group_over_time_is_that_of_python_sets",
]


def python(*arguments, env):
    inherited = {name: value for name, value in os.environ.items() if name != "STORE_ENGINE"}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=inherited | env, capture_output=True, text=True, timeout=1800)


def assert_tests_pass(tests, folder, env):
    done = python("-m", "pytest", "-q", "--tb=short", f"--basetemp={folder}", *tests, env=env)
    print(done.stdout)
    assert_succeeded(done)


def test_on_s3(tmp_path):
    assert_tests_pass(["tests/store/on_s3.py"], tmp_path / "tests", {})


def test_on_spark_3_5(tmp_path):
    older = other_pyspark("3.5")
    env = {"PYTHONPATH": f"{older}{os.pathsep}{ROOT / 'app'}", "SPARK_HOME": str(older / "pyspark")}
    assert python("-c", "import pyspark; print(pyspark.__version__)", env=env).stdout.startswith("3.5.")
    assert_tests_pass(ON_OLDER_SPARK, tmp_path / "tests", env)
