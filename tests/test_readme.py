"""The READMEs' commands and Python examples give the output that they show."""

import doctest
import re
import shlex
import shutil

import pytest

from uniques.cli.arguments import parse
from uniques.cli.terminal import Terminal
from uniques.runner import run


@pytest.fixture
def blocks(spark, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def blocks(name, language):
        found = re.findall(rf"```{language}\n(.*?)```", (examples.parent / name).read_text("utf-8"), re.DOTALL)
        assert found
        return "".join(found)

    return blocks


@pytest.mark.parametrize("name", ["README.md", "README.zh-CN.md"])
def test_commands(blocks, name, capfd, tmp_path):
    for example in re.split(r"^\$ uniques ", blocks(name, "console"), flags=re.MULTILINE)[1:]:
        command, shown = example.split("\n", 1)
        job, paths, options = parse(shlex.split(command))
        run(job, *paths, console=Terminal(), **options)
        printed = "".join(capfd.readouterr())
        assert printed.replace(str(tmp_path), "…") == shown, command


def test_python_examples(blocks):
    examples = doctest.DocTestParser().get_doctest(blocks("README.md", "pycon"), {}, "README.md", None, 0)
    outcome = doctest.DocTestRunner().run(examples)
    assert outcome.attempted
    assert not outcome.failed
