"""`@FILE`: arguments that are saved in a file."""

import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from uniques.errors import UsageError

# Quoted text, an escaped character, or a comment.
_SPECIAL = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?<!\S)#[^\n]*""", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


def expanded(arguments: Sequence[str], is_literal: Callable[[Sequence[str]], bool]) -> list[str]:
    """Each `@FILE` gives way to its words. `is_literal` says, from the words before one, that it is no such name."""
    words: list[str] = []

    def add(given: Sequence[str], within: Sequence[Path]) -> None:
        for word in given:
            if not word.startswith("@") or is_literal(words):
                words.append(word)
            elif (path := Path(word[1:]).expanduser()).resolve() in within:
                raise UsageError(f"{word} includes itself.")
            else:
                add(_words_in(path), [*within, path.resolve()])

    add(arguments, [])
    return words


def _words_in(path: Path) -> list[str]:
    try:
        text = path.read_text("utf-8-sig")
        if "\0" in text:
            raise UnicodeError
        return shlex.split(_SPECIAL.sub(_as_a_shell_reads, text))
    except OSError as error:
        cure = f"@FILE names a file of arguments; an input whose name starts with @ is written ./@{path}"
        raise UsageError(f"@{path}: {error.strerror}. {cure}.") from None
    except UnicodeError:
        raise UsageError(f"@{path} is not UTF-8 text. Save it as that.") from None
    except ValueError:
        raise UsageError(f"@{path}: a quote is never closed, or the file ends in a backslash.") from None


def _as_a_shell_reads(found: re.Match[str]) -> str:
    """shlex would start a comment inside a word, and keep the backslash before a line break, a $ or a backtick."""
    text = found[0]
    if text.startswith('"'):
        return _ESCAPE.sub(lambda escape: {"\n": "", "$": "$", "`": "`"}.get(escape[1], escape[0]), text)
    return "" if text.startswith("#") or text == "\\\n" else text
