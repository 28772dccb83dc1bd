"""Coverage-guided fuzzing of the parsers against the laws in tests/formats. Needs `pip install atheris`.

    python tests/fuzz/fuzz.py TARGET CORPUS_FOLDER -max_total_time=600
    python tests/fuzz/fuzz.py TARGET CORPUS_FOLDER/crash-…      runs one find again

An input's first three bytes choose the options, the block size and the number of tasks.
"""

import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))
with atheris.instrument_imports(include=["uniques"]):
    from formats import laws
    from formats.logs import laws as log_laws
    from support import track

_TABLES = (
    ("uid,city", {}),
    ("uid", {"with_record": True}),
    ("2", {}),
    ("1,2", {"header": True}),
    ("product,province,date=day", {"format": "products"}),
    ("guid,cityId", {"format": "track-log"}),
    ("key=digits,value=integer", {"format": "key-value"}),
    ("uid,city=rank", {"encoding": "gb18030"}),
    ("line=line", {"format": "lines", "header": True}),
)
_LOGS = (
    {"format": "access-log"},
    {"format": "access-log", "trust_proxy": "private"},
    {"log_format": '$remote_addr - $remote_user [$time_local] "$request" $status $bytes_sent $http_user_agent'},
    {"format": "w3c", "trust_proxy": "private"},
    {"format": "alb"},
    {},
)
_ZONES = (None, "Asia/Shanghai", "America/New_York", "-19:59")
_PATTERNS = (None, None, None, "%d/%m/%Y", "%Y-%m-%d %H:%M:%S.%f%z")


def delimited(choice, data, block, tasks):
    choice %= len(_TABLES) + 3
    if choice < len(_TABLES):
        columns, options = _TABLES[choice]
        laws.any_split_agrees(data, columns, "a.csv", block, tasks, **options)
    elif choice == len(_TABLES):
        laws.lines_agree_with_split(data, block, tasks)
    else:
        laws.csv_agrees_with_python(data, ",;"[choice % 2], block, tasks)


def xml_rows(_, data, block, tasks):
    laws.xml_agrees_with_lxml(data, block, tasks)


def jsonl(_, data, block, tasks):
    laws.json_agrees_with_python(data, block, tasks)


def access_log(choice, data, block, tasks):
    options = _LOGS[choice % len(_LOGS)]
    column = log_laws.COLUMNS[choice // len(_LOGS) % len(log_laws.COLUMNS)]
    log_laws.fields_stand_alone(data, column, block, tasks, **options)


def log_visitor(choice, data, *_):
    """The input's lines are what one visitor writes into a request."""
    texts = [*data.split(b"\n"), *[b""] * len(log_laws.WRITTEN)]
    server = log_laws.SERVERS[choice % len(log_laws.SERVERS)]
    log_laws.a_visitor_moves_nothing(server, dict(zip(log_laws.WRITTEN, texts, strict=False)))


def times(choice, data, *_):
    texts = [text.strip(laws.WHITE_SPACE) for text in data.decode(errors="ignore").split("\n")[:3]]
    laws.times_stand_alone(texts, _ZONES[choice % len(_ZONES)], _PATTERNS[choice % len(_PATTERNS)])


# Each target's function, its first inputs, and words for the fuzzer to splice in.
TARGETS = {
    "delimited": (
        delimited,
        [
            'Export,,\r\n\r\nuid,city,n\r\nu1,"a, ""b""\nc",1\r\nuid,city,n\r\n,,\r\nTotal,,3\r\n',
            "sep=;\nuid;city\nu1;2014-10-03\nu2;7\n",
            "Prices\n产品\t价格\t日期\t市场\t省份\t城市\ntea\t1\t2014/1/1\tm\tEast\t\n",
            '"CITING","CITED"\n1,007\nD4,10\n',
            track("a", "1") + track("b", "", fields=35),
        ],
        ["uid", "city", "Total", '""', '",', ',"', "\r\n", "\ufeff", "\u3000", "\\N", "product", "province", "guid"],
    ),
    "xml-rows": (
        xml_rows,
        [
            '<?xml version="1.0"?>\n<r>\n<row Id="1" a="x&amp;" />\n<row Id="2" T="&#xA;"/>\n<row a="3"/>\n</r>',
            "<r><!-- c --><row a='1'><Id>2<![CDATA[<]]></Id><t/></row><?p?>\n<row\n a = \"\" ></row></r>\n",
            '<!DOCTYPE r [<!ELEMENT r ANY>]><r xmlns:x="y"><t><row><a x:nil="1"/></row>\n</t></r>',
        ],
        ["<row ", "</row>", "/>", ' a="', ' Id="1"', '<row a="1"/>\n', "<!--", "-->", "<![CDATA[", "]]>", "&#x1B;"],
    ),
    "jsonl": (
        jsonl,
        [
            '{"a":"x","u":{"id":7}}\n{"a":"\\u00e9","u":{"id":-0},"z":[1.5e3,null]}\n\n{"u":null}\n',
            '{"a":7,"u":{"id":"7"}}\n{"A":true,"u.id":1.0}\n[1]\n{"a":NaN}\n{"a":1,"t":"\\x"}\n',
        ],
        ['"a":', '"A":', '"u":{"id":', "null", "true", "NaN", "Infinity", "\\ud800", "\\u0061", "}\n{", '{"a":1}\n'],
    ),
    "access-log": (
        access_log,
        [
            '192.0.2.1 - - [01/Mar/2025:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "a \\" b"\n',
            '::1 - j d [01/Mar/2025:10:00:01 +0000] "-" 400 -\r\n\n',
            'w-1 | a:80 ::2, 10.0.0.1 - - [01/Mar/2025:10:00:00 +0000] "GET /" 200 5 "-" "a/1" "::3, [::1]:8"\n',
            '#Fields: date time c-ip X-Forwarded-For\n2025-03-01 10:00:00 ::1 ::2,+::1\n#Fields: cs(Host)\n"a b"\n',
            'h2 2025-03-01T10:00:00.1Z a ::1:80 - -1 -1 -1 200 - 0 5 "GET http://a:80/ HTTP/2.0" "a/1" - -\n',
        ],
        [' "-"', '\\"', " - - [", '] "', " HTTP/1.1", " 200 ", "\r\n", "\ufeff", "#Fields: ", ", ", "10.0.0.1", "\t"],
    ),
    "log-visitor": (
        log_visitor,
        ["/a\njo\nhttp://r/\nF/1\nk\n198.51.100.66\n"],
        ["[01/Jan/1999:00:00:00 +0000]", "1999-01-01T00:00:00+00:00", "198.51.100.66", ", ", " - - ", '" "', " 404 "],
    ),
    "times": (
        times,
        [
            "2014-10-03T09:30:00+08:00\n2014-10-03 09:30:00.5\n2014-10-03",
            "03/Oct/2014:09:30:00 -0700\n1412345678901\n20141003093000",
            "2014年10月3日 下午3点\nOct 3rd, 2014 9:30 PM\n03/10/2014",
            "9999-12-31T23:59:59-23:00\n0001-01-03T00:00Z\n2014-W40-5\n",
        ],
        ["T24:00:00", "-02-29", ":60", "UTC", "+08:00", "0000", "9999", "年", "２", "-W53-", "-366"],
    ),
}


def main():
    if len(sys.argv) < 3 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    (check, seeds, words), corpus = TARGETS[sys.argv[1]], Path(sys.argv[2])
    arguments = [sys.argv[0], "-max_len=600", "-len_control=0", "-timeout=30", "-print_final_stats=1"]
    if not corpus.is_file():
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            for choice in range(12):
                (corpus / f"seed-{number}-{choice}").write_bytes(bytes([choice, 3 * choice, choice]) + seed.encode())
        escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words)
        (corpus / "words").write_text("".join(f'"{word}"\n' for word in escaped))
        arguments += [f"-dict={corpus}/words", f"-artifact_prefix={corpus}/"]

    def run(data):
        try:
            if len(data) >= 3:
                check(data[0], data[3:], len(data) // 8 + 1 + data[1] % 64, 1 + data[2] % 4)
        except Exception:
            # libFuzzer's alarm can end the process before it has saved the input.
            print(f"Failing input: {data!r}", flush=True)
            raise

    atheris.Setup([*arguments, *sys.argv[2:]], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
