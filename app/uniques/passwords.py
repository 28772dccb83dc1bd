"""Finds the passwords in URLs, so that no message, ledger or store shows one."""

import re

# As SQLAlchemy and JDBC spell them too: postgresql+psycopg2://, jdbc:mysql://.
DATABASE_SCHEME = r"(?i:(?:jdbc:)?(sqlite|postgresql|postgres|mysql|mariadb)(?:\+\w+)?)://"
# People seldom escape a database's password, so it runs to the last @ before the URL's parameters or the next URL.
DATABASE_LOGIN = re.compile(rf"(?P<before>{DATABASE_SCHEME}[^/:?\s]*):(?P<password>(?:(?![?&]\w+=|://).)*)@")
_OTHER_LOGIN = re.compile(r"(?<=://)([^/:@\s]*):[^/\s]*@")
_PARAMETER = re.compile(r"(?i)(://[^\n]*?[?&](?:ssl)?passw(?:or)?d=)(?!\*\*\*)[^&\n]*")


def without_password(text: str) -> str:
    """The text, which is a URL or may hold some."""
    if "://" not in text:
        return text
    text = _OTHER_LOGIN.sub(r"\1@", DATABASE_LOGIN.sub(r"\g<before>@", text))
    while (hidden := _PARAMETER.sub(r"\1***", text)) != text:
        text = hidden
    return text
