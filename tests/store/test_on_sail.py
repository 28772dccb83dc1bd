"""A process has only one engine, so Sail gets a pytest of its own."""

import os
import subprocess
import sys
from pathlib import Path


def test_every_test_of_the_store_passes_on_sail(tmp_path):
    # These two start their own engines, and the suite runs them already.
    chosen = [Path(__file__).parent, "-k", "not both_engines and not two_processes", f"--basetemp={tmp_path}/tests"]
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", *map(str, chosen)]
    env = {**os.environ, "STORE_ENGINE": "sail"}
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-2000:]
