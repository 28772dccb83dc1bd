"""A plan is a value, made with no engine."""

from dataclasses import dataclass, field
from datetime import datetime, timezone

import pytest

from uniques.engines.choice import Needs
from uniques.engines.options import EngineOptions
from uniques.engines.surroundings import Surroundings
from uniques.errors import UsageError
from uniques.plan.columns import Context, plan_columns
from uniques.plan.plan import make_plan
from uniques.plan.request import Input
from uniques.plan.wanted import Wanted, numbered

CONTEXT = Context(datetime(2025, 3, 1, tzinfo=timezone.utc))
SHELL = Surroundings(is_command=True, has_tested_sail=True)


@dataclass
class Seen:
    size: int = 0
    connectors: frozenset = frozenset()
    types: dict = field(default_factory=dict)

    def type_of(self, column):
        return self.types.get(column)


def wanting(*columns, where=None, **options):
    return Input.of(["a.csv"], Wanted(numbered("id", columns), where=where), options)


def planned(given, seen=None):
    return make_plan([given], {given: seen or Seen()}, Needs(), EngineOptions(), SHELL, CONTEXT)


def test_only_the_steps_in_use_run_each_after_what_it_reads():
    given = wanting("c", column=["a=lower(mail)", "unused=upper(name)", "b=trim(a)", "c=concat(b, a, city)"])
    columns = plan_columns(given, Seen().type_of, CONTEXT)
    assert [step.derived.option for step in columns.steps] == ["--column a", "--column b", "--column c"]
    assert sorted(columns.scanned.columns) == ["city", "mail"]


def test_a_column_may_take_the_name_of_what_it_reads():
    columns = plan_columns(wanting("MAIL", column=["mail=lower(mail)", "mail=trim(mail)"]), Seen().type_of, CONTEXT)
    assert (len(columns.steps), columns.scanned.columns) == (2, ["mail"])


def test_a_mistake_in_an_unused_column_is_named():
    with pytest.raises(UsageError, match="--column x"):
        planned(wanting("u", column="x=lower("))


@pytest.mark.parametrize(
    ("given", "seen", "engine"),
    [
        (wanting("u", where="price > 2", tz="Asia/Shanghai", time_format="%d/%m/%Y"), Seen(), "sail"),
        (wanting("u", where="soundex(u) = 'G000'"), Seen(), "spark"),
        (wanting("m", column=["n=length(u)", "m=soundex(n)"]), Seen(), "spark"),
        (wanting("u"), Seen(size=1 << 40), "spark"),
        (wanting("u"), Seen(connectors=frozenset({"delta"})), "spark"),
    ],
)
def test_the_input_and_its_sql_have_their_say_in_the_engine(given, seen, engine):
    assert planned(given, seen).choice.engine == engine


def test_an_input_that_could_not_be_looked_at_waits_for_spark():
    plan = make_plan([wanting("u")], {}, Needs(), EngineOptions(), SHELL, CONTEXT)
    assert (plan.columns, plan.choice.engine) == ({}, "spark")


def test_explain_prints_the_plan_and_runs_nothing(cli, write, tmp_path):
    write("a.csv", "u,price\na,3\n")
    options = "--id", "m", "--column", "m=lower(u)", "--where", "price > 2", "-o", "out", "--engine", "spark"
    done = cli("count", "a.csv", *options, "--explain", env={"JAVA_HOME": "/nowhere"})
    assert done.stdout.splitlines() == [
        "Job: count",
        "Engine: Spark, since --engine or UNIQUES_ENGINE says so.",
        "Read a.csv (about 0.0 MB):",
        "  1. Take price as a number, u as text.",
        "  2. Derive m as text, by --column m.",
        "  3. Skip the records that have no m.",
        "  4. Keep the records where price > 2.",
        "Write the result to the folder out.",
    ]
    assert not (tmp_path / "out").exists()


def test_explain_says_that_describe_takes_every_column(cli, write):
    assert "1. Take every column as text." in cli("describe", write("a.csv", "u\na\n"), "--explain").stdout


def test_a_stores_size_counts_in_the_choice(cli, write):
    days = "t,u\n" + "".join(f"2025-03-01,{n}\n" for n in range(20_000))
    assert cli("load", "s", write("a.csv", days), "--id", "u", "--time", "t").returncode == 0
    assert "Engine: Sail" in cli("retention", "s", "--explain").stdout
    assert "Engine: Spark, since this input may not fit" in cli("retention", "s", "--explain", "--memory", "1m").stdout
