"""Which engine a run takes. The choice is a pure function, so these tests start none."""

from dataclasses import replace

import pytest

from uniques.engines.choice import Needs, choose
from uniques.engines.machine import GIB, MIB
from uniques.engines.options import EngineOptions
from uniques.engines.surroundings import Surroundings
from uniques.errors import UsageError

SHELL = Surroundings(is_command=True, has_tested_sail=True, memory=8 * GIB)
AUTO, NOTHING = EngineOptions(), Needs()


def test_a_plain_command_takes_sail():
    assert choose(AUTO, NOTHING, SHELL).engine == "sail"


@pytest.mark.parametrize(
    "options", [{"engine": "spark"}, {"master": "local[1]"}, {"remote": "sc://127.0.0.1:9"}, {"conf": ("a=b",)}]
)
def test_options_that_call_for_spark(options):
    choice = choose(EngineOptions(**options), NOTHING, SHELL)
    assert (choice.engine, choice.is_surprising) == ("spark", False)


@pytest.mark.parametrize(
    "change",
    [
        {"is_command": False},
        {"under_spark_submit": True},
        {"session": "spark"},
        {"has_cluster_settings": True},
        {"has_remote_setting": True},
        {"has_tested_sail": False},
        {"has_plain_temporary_folder": False},
    ],
)
def test_surroundings_that_call_for_spark(change):
    assert choose(AUTO, NOTHING, replace(SHELL, **change)).engine == "spark"


@pytest.mark.parametrize(
    ("needs", "is_said"),
    [
        (Needs(remote_paths=True), False),
        (Needs(connectors=frozenset({"catalog"})), False),
        (Needs(rdds=True), False),
        (Needs(connectors=frozenset({"delta"})), True),
        (Needs(estimates=True), True),
        (Needs(spark_sql="--where"), True),
    ],
)
def test_needs_that_call_for_spark(needs, is_said):
    choice = choose(AUTO, needs, SHELL)
    assert (choice.engine, choice.is_surprising) == ("spark", is_said)


@pytest.mark.parametrize(("memory", "fitting"), [(None, GIB), ("2g", 512 * MIB)])
def test_large_input_stays_on_sail_only_for_a_job_that_spills(memory, fitting):
    sizes = [Needs(size=fitting), Needs(size=fitting + 1), Needs(size=100 * fitting, only_aggregates=True)]
    assert [choose(EngineOptions(memory=memory), each, SHELL).engine for each in sizes] == ["sail", "spark", "sail"]


def test_the_users_word_and_a_running_session_win():
    assert choose(EngineOptions(engine="sail"), Needs(estimates=True), Surroundings()).engine == "sail"
    assert choose(EngineOptions(engine="spark"), NOTHING, Surroundings(session="sail")).engine == "sail"
    with pytest.raises(UsageError, match="no RDDs"):
        choose(EngineOptions(engine="sail"), Needs(rdds=True), SHELL)
