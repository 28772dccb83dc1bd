"""A column of bytes from any place in any file that Hadoop can open.

Spark's own sources give whole files or single lines. But its encoders have expressions that call a Java method in
an executor, so these call Hadoop's `open`, `readFully` and `close`, with the session's settings and credentials.
"""

from collections.abc import Callable
from typing import Any

from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F

from uniques.engines.private import as_column, as_expression, gateway_of, hadoop_settings

_EXPRESSIONS = "org.apache.spark.sql.catalyst.expressions"
_SQL_TYPES = {"binary": "BinaryType", "int": "IntegerType"}


def byte_range(spark: SparkSession, path: Column, start: Column, length: Column, ends_file: Column) -> Column:
    """Null if the file goes on though `ends_file` is true. A file that is too short, or gone, fails the task."""
    java = _Java(spark)
    place = java.new("org.apache.hadoop.fs.Path", java.call(path, "toString", "java.lang.String"))
    files = java.call(place, "getFileSystem", "org.apache.hadoop.fs.FileSystem", java.hadoop_settings())
    opened = java.call(files, "open", "org.apache.hadoop.fs.FSDataInputStream", place)

    def zeros(count: Column) -> Column:
        return java.call(java.new("org.apache.hadoop.io.DataOutputBuffer", count.cast("int")), "getData", "binary")

    # A method that returns nothing gives null, so `coalesce` calls it and goes on to its next argument.
    def read(stream: Column, buffer: Column) -> Column:
        beyond = java.call(stream, "read", "int", start + length, zeros(F.lit(1)), F.lit(0), F.lit(1))
        filled = F.coalesce(java.call(stream, "readFully", "binary", start, buffer), buffer)
        return F.when(ends_file & (beyond > 0), None).otherwise(filled)

    def read_and_close(stream: Column) -> Column:
        data = _let(zeros(length), lambda buffer: read(stream, buffer))
        return _let(data, lambda done: F.coalesce(java.call(stream, "close", "binary"), done))

    return _let(opened, read_and_close)


def _let(value: Column, use: Callable[[Column], Column]) -> Column:
    """The value is computed once, and before anything that uses it."""
    # Not `transform`: Spark 4.3 compiles that, and cannot compile a call of a method that returns nothing.
    return F.zip_with(F.array(value), F.array(F.lit(0)), lambda computed, _: use(computed))[0]


class _Java:
    """Columns whose values are Java objects. A type is "binary", "int" or the name of a class."""

    def __init__(self, spark: SparkSession) -> None:
        self._spark, self._jvm = spark, gateway_of(spark).jvm

    def new(self, kind: str, *arguments: Column) -> Column:
        made = self._type(kind)
        constructor = getattr(self._class(f"{_EXPRESSIONS}.objects.NewInstance$"), "MODULE$")
        return as_column(self._spark, constructor.apply(made.cls(), self._sequence(arguments), made, True))

    def call(self, target: Column, method: str, returns: str, *arguments: Column) -> Column:
        invoke = self._class(f"{_EXPRESSIONS}.objects.Invoke")
        given = [as_expression(self._spark, target), method, self._type(returns), self._sequence(arguments)]
        # Releases differ in how many more parameters it has. All of those have defaults.
        count = self._type(f"{_EXPRESSIONS}.objects.Invoke").cls().getConstructors()[0].getParameterCount()
        defaults = [getattr(invoke, f"apply$default${place + 1}")() for place in range(len(given), count)]
        return as_column(self._spark, invoke(*given, *defaults))

    def hadoop_settings(self) -> Column:
        portable = self._jvm.org.apache.spark.util.SerializableConfiguration(hadoop_settings(self._spark))
        literal = as_column(self._spark, self._class(f"{_EXPRESSIONS}.Literal").fromObject(portable))
        return self.call(literal, "value", "org.apache.hadoop.conf.Configuration")

    def _class(self, name: str) -> Any:
        return getattr(self._jvm, name)

    def _type(self, kind: str) -> Any:
        if kind in _SQL_TYPES:
            return getattr(self._class("org.apache.spark.sql.types.DataTypes"), _SQL_TYPES[kind])
        return self._class("org.apache.spark.sql.types.ObjectType")(self._class("java.lang.Class").forName(kind))

    def _sequence(self, columns: tuple[Column, ...]) -> Any:
        return self._jvm.PythonUtils.toSeq([as_expression(self._spark, column) for column in columns])
