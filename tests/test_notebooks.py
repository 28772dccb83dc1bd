"""The notebooks run from top to bottom, and show what their text says."""

import os
import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_client import KernelManager
from nbclient import NotebookClient

pytestmark = pytest.mark.slow

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
PLOT = "application/vnd.plotly.v1+json"
SMALL_SESSION = (
    "--master local[2] --driver-java-options '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC' "
    "--conf spark.ui.enabled=false --conf spark.sql.shuffle.partitions=2 --conf spark.buffer.pageSize=2m"
)


@pytest.fixture(scope="module")
def execute(tmp_path_factory, examples):
    """Runs a notebook and returns its outputs. All share one kernel, and so one JVM, but no variables."""
    root = tmp_path_factory.mktemp("notebooks")
    shutil.copytree(examples, root / "examples")
    (root / "notebooks").mkdir()
    settings = {
        "PYSPARK_PYTHON": sys.executable,
        "PYSPARK_SUBMIT_ARGS": f"{SMALL_SESSION} pyspark-shell",
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SPARK_CONNECT")}
    kernel = KernelManager(kernel_name="python3")
    kernel.start_kernel(cwd=root / "notebooks", env=inherited | settings)

    def execute(name):
        notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)
        notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))
        client = NotebookClient(notebook, km=kernel, timeout=600)
        try:
            client.execute()
        finally:
            client.kc.stop_channels()
        return [output for cell in notebook.cells for output in cell.get("outputs", ())]

    yield execute
    kernel.shutdown_kernel()


def shown(outputs, kind):
    return [output["data"][kind] for output in outputs if kind in output.get("data", {})]


def printed(outputs):
    return "".join(output["text"] for output in outputs if output.get("name") == "stdout")


def test_notebooks_are_committed_without_outputs():
    notebooks = [nbformat.read(path, as_version=4) for path in NOTEBOOKS.glob("*.ipynb")]
    assert len(notebooks) == 5
    assert not any(cell.get("outputs") or cell.get("execution_count") for book in notebooks for cell in book.cells)


def test_the_classic_jobs(execute):
    outputs = execute("1-classic-jobs")
    tables = shown(outputs, "text/html")
    assert len(tables) == 8
    assert tables[0] == tables[-1]
    assert "黑龙江" in tables[1]
    assert [plot["data"][0]["type"] for plot in shown(outputs, PLOT)] == ["bar"]
    assert "visitors by city: [('上海', 1), ('北京', 2)]" in printed(outputs)


def test_visitors_and_retention(execute):
    outputs = execute("2-visitors-and-retention")
    daily, rolling, triangle = (plot["data"][0] for plot in shown(outputs, PLOT))
    assert f"The days add up to {sum(daily['y']):,}," in printed(outputs)
    assert (len(daily["y"]), len(rolling["y"])) == (31, 32)
    settled = [share for cohort in triangle["z"] for share in cohort[2:] if share is not None]
    assert sum(settled) / len(settled) == pytest.approx(0.2, abs=0.03)


def test_cleaning_an_export(execute):
    outputs = execute("3-cleaning-an-export")
    assert "--encoding" in printed(outputs)
    assert (printed(outputs).count("field_count"), printed(outputs).count("2025-02-30")) == (2, 2)
    assert "duplicate 40" in shown(outputs, "text/html")[0]
    [plot] = shown(outputs, PLOT)
    assert sorted(plot["layout"]["yaxis"]["ticktext"]) == ["(all)", "上海", "北京", "广州"]
    everyone, *cities = plot["data"][0]["x"]
    assert everyone < sum(cities)


def test_from_view_to_order(execute):
    outputs = execute("4-from-view-to-order")
    bars, funnels = shown(outputs, PLOT)
    sources = bars["layout"]["yaxis"]["ticktext"]
    visitors, _, buyers = (dict(zip(sources, trace["x"], strict=True)) for trace in bars["data"])
    assert visitors == {"(all)": 2800, "ad": 1500, "search": 900, "mail": 400}
    assert min(buyers, key=buyers.get) == "ad"
    ad, search, _ = (trace["x"] for trace in funnels["data"])
    assert ad[1] / ad[0] == pytest.approx(search[1] / search[0], abs=0.05)
    assert ad[2] / ad[1] < search[2] / search[1] / 2
    assert ad[2] == buyers["ad"]
    assert "people should get a reminder" in printed(outputs)


def test_visits_in_an_access_log(execute):
    outputs = execute("5-visits-in-an-access-log")
    [plot] = shown(outputs, PLOT)
    visitors, sessions = (trace["y"] for trace in plot["data"])
    assert (len(visitors), list(visitors)) == (7, list(sessions))
    assert f"from {sum(sessions):,} visits" in printed(outputs)
    assert "that start on /sale end there" in printed(outputs)
