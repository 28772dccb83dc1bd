"""The READMEs' commands and Python examples give the output that they show."""

import doctest
import re
import shlex
import shutil

import pytest


@pytest.fixture
def blocks(examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def blocks(name, language):
        found = re.findall(rf"```{language}\n(.*?)```", (examples.parent / name).read_text("utf-8"), re.DOTALL)
        assert found
        return "".join(found)

    return blocks


@pytest.mark.parametrize(
    ("page", "shows_ledgers"),
    [
        ("README.md", True),
        ("docs/nightly.md", False),
        ("docs/questions.md", False),
        ("docs/measures.md", False),
        ("docs/lookups.md", False),
        ("docs/people.md", False),
    ],
)
def test_commands(blocks, cli, page, shows_ledgers):
    for example in re.split(r"^\$ uniques ", blocks(page, "console").replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, shown = example.split("\n", 1)
        done = cli(*shlex.split(command), env={"UNIQUES_ENGINE": "sail"})
        assert done.stdout + done.stderr * shows_ledgers == shown, command
        assert done.returncode == (3 if command.startswith("check") and shown else 0), done.stderr


@pytest.mark.parametrize("language", ["console", "pycon"])
def test_the_chinese_readme_shows_the_same(blocks, language):
    assert blocks("README.zh-CN.md", language) == blocks("README.md", language)


@pytest.mark.usefixtures("spark")
def test_python_examples(blocks):
    examples = doctest.DocTestParser().get_doctest(blocks("README.md", "pycon"), {}, "README.md", None, 0)
    outcome = doctest.DocTestRunner().run(examples)
    assert outcome.attempted
    assert not outcome.failed
