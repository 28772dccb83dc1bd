"""The tests of jobs and transforms hold Sail to the same independent answers as Spark."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif("TEST_ENGINE" in os.environ, reason="this is that run")
def test_jobs_and_transforms_on_sail(tmp_path):
    tests = Path(__file__).parent
    command = [sys.executable, "-m", "pytest", "-q", "--basetemp", tmp_path, tests / "jobs", tests / "transforms"]
    done = subprocess.run(command, env={**os.environ, "TEST_ENGINE": "sail"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:]
