"""A database's URL with `?table=`, taken apart."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from uniques.errors import UsageError
from uniques.fs.local import local_path
from uniques.passwords import DATABASE_LOGIN, DATABASE_SCHEME, without_password

_OTHER_SPELLINGS = {"postgres": "postgresql", "mariadb": "mysql"}


@dataclass(frozen=True)
class Address:
    # The URL with no password, for the ledger and messages.
    shown: str
    kind: str
    # For SQLite, the file's absolute path.
    database: str
    # Its name, perhaps after its schema's.
    table: tuple[str, ...]
    # Those of `host`, `port`, `user` and `password` that are given, and the URL's other parameters.
    settings: Mapping[str, str] = field(repr=False)

    @classmethod
    def of(cls, url: str) -> "Address":
        scheme, login = re.match(DATABASE_SCHEME, url), DATABASE_LOGIN.match(url)
        assert scheme
        kind = _OTHER_SPELLINGS.get(scheme[1].lower(), scheme[1].lower())
        example = "sqlite:///shop.db?table=uv" if kind == "sqlite" else f"{kind}://user@host/shop?table=uv"
        rest = f"{login['before']}@{url[login.end() :]}" if login else url
        try:
            parts = urlsplit("//" + rest[scheme.end() :], allow_fragments=False)
            server = {"host": parts.hostname, "port": parts.port, "user": parts.username}
        except ValueError:
            # What stands in the place of the port may be a part of the password.
            raise UsageError(f"a {kind} URL has a host or port that cannot be read. Write it as {example}") from None
        given = dict(pair.partition("=")[::2] for pair in parts.query.split("&") if pair)
        name = given.pop("table", "")
        table = tuple(map(unquote, [name] if kind == "sqlite" else name.split(".")))
        database = unquote(parts.path.removeprefix("/"))
        if not all(table) or len(table) > 2 or not database or (kind == "sqlite" and (parts.netloc or given)):
            raise UsageError(f"{url}: give a database and one table, as in {example}")
        found = {**server, "password": login and login["password"], **given}
        settings = {key: unquote(str(value)) for key, value in found.items() if value}
        return cls(without_password(url), kind, local_path(database) if kind == "sqlite" else database, table, settings)
