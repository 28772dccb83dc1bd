"""Lines to build logs from, and reading them."""

from formats.harness import read, refusal

TIME = "01/Mar/2025:10:00:00 +0000"
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"


def hit(client="192.0.2.1", tail=f' "-" "{BROWSER}"', user="-", request="GET /a?b=1 HTTP/1.1"):
    return f'{client} - {user} [{TIME}] "{request}" 200 5{tail}\n'


def log(text, columns, **options):
    """A file whose name says nothing of its format."""
    return read(text, columns, "a.log", **{"max_rejects": "100%", **options})


def refused(text, columns, **options):
    return refusal(text, columns, "a.log", **options)


def columns_of(text, **options):
    return log(text, "time", **options).audit.files[0].shape.columns
