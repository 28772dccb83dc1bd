"""How each engine is to be given SQL. Spark's dialect says what the SQL means, and any other must give the same."""

from uniques.sql.dialects.sail.dialect import Sail
from uniques.sql.dialects.spark import Spark

# By the name that `Engine.dialect` gives.
DIALECTS: dict[str, Spark] = {"spark": Spark(), "sail": Sail()}
