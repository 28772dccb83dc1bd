"""Cuts Spark SQL into words, numbers, quoted texts and signs."""

import re
from dataclasses import dataclass

WORD, NAME, NUMBER, STRING, SIGN, END = "word", "name", "number", "string", "sign", "end"

# Spark asks for backticks around any name that is not ASCII. Ours never reach it, so they need none.
_LETTER = r"[^\s\x00-/:-@\[-^`{-\x7f]"
_TOKEN = re.compile(
    rf"""(?P<space>\s+|--[^\n\r]*|/\*.*?\*/)
    |(?P<string>r'[^']*'|r"[^"]*"|'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.|"")*")
    |(?P<name>`(?:[^`]|``)*`)
    |(?P<number>(?:[0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?!\.))(?:e[+-]?[0-9]{{1,3}})?(?:bd|[dflsy])?(?!{_LETTER}))
    |(?P<word>{_LETTER}+)
    |(?P<sign><=>|>>>|->|::|\|\||<<|>>|<>|[<>=!]=|![<>]|[-+*/%&|^~!=<>()\[\],.:])""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[01][0-7]{2}|.)"
# The last two keep their backslash, for LIKE. Any other character stands for itself, so '\d' is 'd'.
_ESCAPED = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": r"\%", "_": r"\_"}


@dataclass(frozen=True)
class Token:
    """`text` is as written. `is_spaced` says whether a space or a comment stood before it."""

    kind: str
    text: str
    is_spaced: bool

    @property
    def keyword(self) -> str:
        return self.text.upper() if self.kind in (WORD, SIGN) and self.text.isascii() else ""

    @property
    def value(self) -> str:
        """Without its quotes and escapes."""
        quote = self.text[-1:]
        if self.kind == NAME:
            return self.text[1:-1].replace("``", "`")
        if self.kind != STRING:
            return self.text
        if self.text[0] != quote:
            return self.text[2:-1]
        # 'O''Brien' has an apostrophe in standard SQL and in the newest Spark. Older ones drop it.
        text = re.sub(f"(?s){_ESCAPE}|{quote}{quote}", _unescaped, self.text[1:-1])
        # Two escapes may be the halves of one character.
        return text.encode("utf-16", "surrogatepass").decode("utf-16")


def tokens_of(sql: str) -> list[Token]:
    found, place, is_spaced = [], 0, False
    while place < len(sql):
        if not (match := _TOKEN.match(sql, place)):
            raise SyntaxError
        if match.lastgroup != "space":
            found.append(Token(str(match.lastgroup), match[0], is_spaced))
        place, is_spaced = match.end(), match.lastgroup == "space"
    return [*found, Token(END, "", False)]


def _unescaped(found: re.Match[str]) -> str:
    code = found[0][1:]
    if len(code) == 1:
        return _ESCAPED.get(code, code)
    return chr(int(code[1:], 16) if code[0] in "uU" else int(code, 8))


class Cursor:
    """A place among the tokens."""

    def __init__(self, sql: str) -> None:
        self.tokens, self.place = tokens_of(sql), 0

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.place + ahead, len(self.tokens) - 1)]

    def next(self, *kinds: str) -> Token:
        token = self.peek()
        if token.kind == END or (kinds and token.kind not in kinds):
            raise SyntaxError
        self.place += 1
        return token

    def accept(self, *keywords: str) -> str:
        """Steps over the next token and gives it, if it is one of these."""
        return self.next().keyword if self.peek().keyword in keywords else ""

    def expect(self, *keywords: str) -> str:
        if not (found := self.accept(*keywords)):
            raise SyntaxError
        return found

    def text(self, start: int, end: int) -> str:
        """The tokens between two places, without comments."""
        return "".join(" " * token.is_spaced + token.text for token in self.tokens[start:end])
