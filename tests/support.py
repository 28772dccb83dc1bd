"""What several test modules share."""


def track(guid, city, time="2015-08-28 18:10:00", fields=40, province="2"):
    """One track-log line."""
    cells = [""] * max(fields, 25)
    cells[0], cells[5], cells[17], cells[23], cells[24] = "1", guid, time, province, city
    return "\t".join(cells[:fields]) + "\n"


def rows(result):
    return [tuple(row) for row in result.frame.collect()]


def totals(ledger):
    """A ledger's figures in one flat dict. Every ledger that a test looks at must balance."""
    assert ledger["read"] == ledger["kept"] + sum(ledger["skipped"].values()) + sum(ledger["rejected"].values())
    assert ledger["read"] == sum(file["read"] for file in ledger["files"])
    return {"kept": ledger["kept"], **ledger["skipped"], **ledger["rejected"]}


def text_of(folder):
    return b"".join(part.read_bytes() for part in sorted(folder.glob("part-*"))).decode()


def without_text(rejects):
    """As a ledger lists them."""
    return [{key: value for key, value in reject.items() if key != "record"} for reject in rejects]
