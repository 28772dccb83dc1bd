"""Reads a Spark SQL expression into our tree, by the rules of Spark's own grammar, SqlBaseParser.g4.

Each call keeps the user's text around its arguments, which is what Spark is given. sqlglot keeps no such text, and
ranks the bit operators otherwise than Spark.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from uniques.sql.datatypes import BOOLEAN, INTERVAL, TEXT
from uniques.sql.functions import ONE_RECORD
from uniques.sql.literals import number
from uniques.sql.shorthands import NOTHING, call, written_out
from uniques.sql.tokens import END, NAME, NUMBER, STRING, WORD, Cursor
from uniques.sql.tree import Call, Column, Constant, Node, Variable, WrongSql, backticked

# From the loosest to the tightest. Each groups to the left.
_LEVELS = ("= == <> != <=> < <= > >= !< !>", "|", "^", "&", "<< >> >>>", "+ - ||", "* / % DIV")
_RANKS = {sign: rank for rank, signs in enumerate(_LEVELS) for sign in signs.split()}
_PREFIXES = {"-": "negative", "+": "positive", "~": "~"}
_NO_BRACKETS = ("CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "CURRENT_USER", "SESSION_USER")
_TYPED_TEXT = ("DATE", "TIME", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ")
_UNIT = re.compile(r"(YEAR|MONTH|WEEK|DAY|HOUR|MINUTE|(?:MILLI|MICRO|NANO)?SECOND)S?")
# The keywords that may stand in place of commas.
_BETWEEN_ARGUMENTS = {
    "substr": ("FROM", "FOR"),
    "substring": ("FROM", "FOR"),
    "overlay": ("PLACING", "FROM", "FOR"),
    "position": ("IN",),
}


@lru_cache(maxsize=256)
def parse(sql: str) -> Node:
    try:
        parser = _Parser(sql)
        tree = parser.expression()
    except (ValueError, OverflowError):
        # An escape that is no character.
        raise SyntaxError from None
    if parser.peek().kind != END:
        raise SyntaxError
    return tree


class _Parser(Cursor):
    def __init__(self, sql: str) -> None:
        super().__init__(sql)
        self._variables: dict[str, str] = {}
        # Where each node starts and ends among the tokens. It is held here too, so that its id stays its own.
        self._spans: dict[int, tuple[int, int, Node]] = {}

    def expression(self) -> Node:
        return self._joined("OR", lambda: self._joined("AND", self._negation))

    def _joined(self, keyword: str, part: Callable[[], Node]) -> Node:
        start, parts = self.place, self._several(part, keyword)
        return self._call(start, keyword.lower(), *parts) if len(parts) > 1 else parts[0]

    def _negation(self) -> Node:
        start = self.place
        if self.accept("NOT", "!"):
            return self._call(start, "not", self._negation())
        return self._placed(start, self._predicate(start, self._value()), only_if_new=True)

    def _predicate(self, start: int, value: Node) -> Node:
        if self.accept("IS"):
            is_negated = bool(self.accept("NOT", "!"))
            state = self.expect("NULL", "UNKNOWN", "TRUE", "FALSE", "DISTINCT")
            if state == "DISTINCT":
                self.expect("FROM")
                test, is_negated = call("<=>", value, self._value()), not is_negated
            elif state in ("TRUE", "FALSE"):
                test = call("<=>", value, Constant(state, BOOLEAN))
            else:
                test = call("isnull", value)
            return call("not", test) if is_negated else test
        is_negated = bool(self.accept("NOT", "!"))
        name = (self.expect if is_negated else self.accept)("BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP").lower()
        if not name:
            return value
        if name.endswith("like") and self.peek(1).keyword == "(" and (joint := self.accept("ANY", "SOME", "ALL")):
            tests = [call(name, value, pattern) for pattern in self._listed()]
            tests = [call("not", test) for test in tests] if is_negated else tests
            return call("and" if joint == "ALL" else "or", *tests) if len(tests) > 1 else tests[0]
        args = self._listed() if name == "in" else [self._value()]
        if (name == "between" and self.expect("AND")) or (name in ("like", "ilike") and self.accept("ESCAPE")):
            args.append(self._value())
        return call("not", call(name, value, *args)) if is_negated else self._call(start, name, value, *args)

    def _value(self, least_rank: int = 0) -> Node:
        start, node = self.place, self._signed()
        while (rank := _RANKS.get(self.peek().keyword, -1)) >= least_rank:
            node = self._call(start, self.next().keyword.lower(), node, self._value(rank + 1))
        return node

    def _signed(self) -> Node:
        start, sign = self.place, self.accept(*_PREFIXES)
        if sign == "-" and self.peek().kind == NUMBER:
            node = number(f"-{self.next().text}")
        elif sign:
            return self._call(start, _PREFIXES[sign], self._signed())
        else:
            node = self._primary()
        self._placed(start, node, only_if_new=True)
        while mark := self.accept("[", ".", "::", "COLLATE"):
            node = self._placed(start, self._suffixed(node, mark))
        return node

    def _suffixed(self, node: Node, mark: str) -> Node:
        if mark == "[":
            index, _ = self.expression(), self.expect("]")
            return call("[]", node, index)
        if mark == "::":
            return call("cast", node, self._type())
        name = self.next(WORD, NAME).value
        if mark == "COLLATE":
            return call("collate", node, Constant(name, TEXT))
        # A path, such as `user.id`, is the name of one column.
        if isinstance(node, Column):
            return Column(f"{node.name}.{name}")
        return Call(".", (node, Constant(_unexpanded(backticked(name)))))

    def _primary(self) -> Node:
        start = self.place
        if self.peek().keyword == "(":
            parts = self._listed()
            return parts[0] if len(parts) == 1 else call("struct", *parts)
        token = self.next(WORD, NAME, NUMBER, STRING)
        if token.kind == NUMBER:
            return number(token.text)
        if token.kind == STRING:
            while self.peek().kind == STRING:
                self.next()
            return Constant("".join(each.value for each in self.tokens[start : self.place]), TEXT)
        if token.keyword == "SELECT" and self.tokens[start - 1].keyword == "(":
            raise WrongSql(ONE_RECORD)
        if token.keyword == "CASE":
            return self._case(start)
        if self.accept("("):
            return self._function(start, token.value.lower())
        variable = self._variables.get(token.value.lower())
        return self._keyword(token.keyword) or (Variable(variable) if variable else Column(token.value))

    def _keyword(self, word: str) -> Node | None:
        if word in ("TRUE", "FALSE", "NULL"):
            return Constant(word, NOTHING.type if word == "NULL" else BOOLEAN)
        if word in _NO_BRACKETS:
            return call(word.lower())
        if word == "INTERVAL":
            return self._interval()
        if self.peek().kind == STRING and word in ("X", *_TYPED_TEXT):
            text = self.next()
            if word == "X":
                return Constant(f"X{_unexpanded(text.text)}")
            return call("cast", Constant(text.value, TEXT), Constant(word))
        return None

    def _interval(self) -> Node | None:
        start = self.place
        while self.peek(is_signed := self.peek().keyword in ("+", "-")).kind in (NUMBER, STRING):
            has_unit = bool(_UNIT.fullmatch(self.peek(is_signed + 1).keyword))
            if not has_unit and (self.place > start or self.peek().kind != STRING):
                break
            self.place += is_signed + 1 + has_unit
            if self.accept("TO"):
                self.next(WORD)
        text = _unexpanded(self.text(start, self.place)).strip()
        if simple := re.fullmatch(rf"'?(-?[0-9]+)'? *{_UNIT.pattern}'?", text.upper()):
            text = f"'{simple[1]}' {simple[2]}"
        return Constant(f"INTERVAL {text}", INTERVAL) if text else None

    def _case(self, start: int) -> Node:
        subject, args = None if self.peek().keyword == "WHEN" else self.expression(), []
        while self.accept("WHEN"):
            when = self.expression()
            self.expect("THEN")
            args += [call("=", subject, when) if subject else when, self.expression()]
        args.append(self.expression() if self.accept("ELSE") else NOTHING)
        self.expect("END")
        return call("case", *args) if subject else self._call(start, "case", *args)

    def _function(self, start: int, name: str) -> Node:
        if name in ("cast", "try_cast"):
            value, _, type_, _ = self.expression(), self.expect("AS"), self._type(), self.expect(")")
            return call("cast", value, type_)
        if name == "extract" and self.peek(1).keyword == "FROM":
            field, _ = Constant(self.next().value, TEXT), self.next()
            return call("date_part", field, *self._several(self._value, end=")"))
        if name == "trim" and (trimmed := self._trim()):
            return trimmed
        args: list[Node] = []
        if self.accept("DISTINCT"):
            args = [Call("distinct", tuple(self._several(self.expression, end=")")))]
        elif self.accept("*"):
            self.expect(")")
            args = [Call("every column", ())]
        elif not self.accept(")"):
            argument = self._value if name == "position" else self._argument
            args = self._several(argument, ",", *_BETWEEN_ARGUMENTS.get(name, ()), end=")")
        node = self._call(start, name, *args)
        if self.peek(1).keyword == "(" and self.accept("FILTER"):
            self.next()
            self.expect("WHERE")
            node = Call("filter where", (node, *self._several(self.expression, end=")")))
        if self.accept("OVER"):
            raise WrongSql(ONE_RECORD)
        return node

    def _trim(self) -> Node | None:
        """`trim(LEADING 'x' FROM a)` and its kin."""
        start = self.place
        side = "" if self.peek(1).keyword in (")", ",") else self.accept("LEADING", "TRAILING", "BOTH")
        args = [] if self.peek().keyword == "FROM" and self.peek(1).keyword != ")" else [self.expression()]
        if not side and args and self.accept(")"):
            return self._call(start - 2, "trim", *args)
        self.expect("FROM", ",")
        name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(side, "trim")
        return call(name, *args, *self._several(self.expression, end=")"))

    def _argument(self) -> Node:
        start, ahead = self.place, 1
        if self.peek().keyword == "(":
            while self.peek(ahead).kind in (WORD, NAME) and self.peek(ahead + 1).keyword in (",", ")"):
                ahead += 2
        if self.peek(ahead).keyword != "->":
            value = self.expression()
            return Call("as", (value, Constant(self.next(WORD, NAME).value, TEXT))) if self.accept("AS") else value
        names = [token.value.lower() for token in self.tokens[start : start + ahead] if token.kind in (WORD, NAME)]
        own = {name: f"lambda_{start}_{place}" for place, name in enumerate(names)}
        outer, self._variables, self.place = self._variables, self._variables | own, start + ahead + 1
        body, self._variables = self.expression(), outer
        return self._placed(start, Call("->", (*map(Variable, own.values()), body)))

    def _type(self) -> Constant:
        start, depth = self.place, 0
        if self.next(WORD).keyword == "INTERVAL":
            while self.peek().keyword == "TO" or _UNIT.fullmatch(self.peek().keyword):
                self.next()
        if self.peek().keyword == "(" or self.tokens[start].keyword in ("ARRAY", "MAP", "STRUCT"):
            while depth := depth + sum((sign in "(<") - (sign in ")>") for sign in self.next().keyword):
                pass
        text = _unexpanded(self.text(start, self.place)).strip()
        return Constant(text if "<" in text else re.sub(r" ?([(),]) ?", r"\1", text.upper()))

    def _listed(self) -> list[Node]:
        self.expect("(")
        return self._several(self._argument, end=")")

    def _several(self, part: Callable[[], Node], *joints: str, end: str = "") -> list[Node]:
        parts = [part()]
        while self.accept(*(joints or [","])):
            parts.append(part())
        if end:
            self.expect(end)
        return parts

    def _call(self, start: int, name: str, *args: Node) -> Node:
        """A call that ends here, with the text around its arguments."""
        node = call(name, *args)
        given = [arg for arg in args if arg is not NOTHING]
        if isinstance(node, Call) and not written_out(name, args) and all(id(arg) in self._spans for arg in given):
            written, place = [], start
            for first, last, _ in (self._spans[id(arg)] for arg in given):
                written.append(self.text(place, first) + " " * self.tokens[first].is_spaced)
                place = last
            node = Call(node.name, args, (*written, self.text(place, self.place)))
        return self._placed(start, node)

    def _placed(self, start: int, node: Node, only_if_new: bool = False) -> Node:
        if not (only_if_new and id(node) in self._spans):
            self._spans[id(node)] = start, self.place, node
        return node


def _unexpanded(sql: str) -> str:
    """For the few pieces that go to Spark as the user wrote them, where `${name}` cannot be escaped."""
    if "${" in sql:
        raise SyntaxError
    return sql
