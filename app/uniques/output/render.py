"""Rows as the text of each output format."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.output.answer import Answer

_ESCAPES = (("\\", "\\\\"), ("\t", "\\t"), ("\n", "\\n"), ("\r", "\\r"))
# A plain negative number, such as Stack Exchange's user -1, is no formula.
_FORMULA, _NEGATIVE_NUMBER = r"^[=+\-@\t\r＝＋－＠]", r"^-[0-9]+(\.[0-9]+)?$"


def for_files(answer: Answer, frame: DataFrame, output_format: str) -> tuple[DataFrame, str]:
    """The frame to write, and Spark's name for the file format."""
    if output_format == "parquet":
        return frame, "parquet"
    if output_format == "csv":
        cells = _csv_cells(frame, guarded=answer.verbatim is None)
        return frame.select(*cells).toDF(*map(_guarded_name, frame.columns)), "csv"
    return as_lines(answer, frame, output_format), "text"


def as_lines(answer: Answer, frame: DataFrame, output_format: str) -> DataFrame:
    if output_format == "jsonl":
        line = F.to_json(F.struct(*(_named(name) for name in frame.columns)), {"ignoreNullFields": "false"})
    elif output_format == "csv":
        line = F.concat_ws(",", *map(_csv_quoted, _csv_cells(frame, guarded=answer.verbatim is None)))
    elif answer.verbatim:
        return frame
    else:
        line = F.concat_ws("\t", *(_tsv_cell(_named(name), kind) for name, kind in frame.dtypes))
    return frame.select(line.alias("line"))


def csv_header(frame: DataFrame) -> str:
    names = map(_guarded_name, frame.columns)
    return ",".join('"' + name.replace('"', '""') + '"' if set(name) & set('",\r\n') else name for name in names)


def _named(name: str) -> Column:
    return F.col("`" + name.replace("`", "``") + "`")


def _tsv_cell(value: Column, kind: str) -> Column:
    text = value.cast("string")
    for character, escape in _ESCAPES if kind != "bigint" else ():
        text = F.replace(text, F.lit(character), F.lit(escape))
    return F.coalesce(text, F.lit(""))


def _csv_cells(frame: DataFrame, guarded: bool) -> list[Column]:
    """With `guarded`, an apostrophe keeps a spreadsheet from running text as a formula."""
    cells = []
    for name, kind in frame.dtypes:
        text = _named(name).cast("string")
        if guarded and kind == "string":
            runs = text.rlike(_FORMULA) & ~text.rlike(_NEGATIVE_NUMBER)
            text = F.when(runs, F.concat(F.lit("'"), text)).otherwise(text)
        cells.append(text)
    return cells


def _csv_quoted(text: Column) -> Column:
    quoted = F.concat(F.lit('"'), F.replace(text, F.lit('"'), F.lit('""')), F.lit('"'))
    return F.coalesce(F.when(text.rlike(r'[",\r\n]'), quoted).otherwise(text), F.lit(""))


def _guarded_name(name: str) -> str:
    return "'" + name if name.startswith(tuple("=+-@")) else name
