"""The rules that Arrow tasks and Spark transforms share. Importing this loads neither."""

# Unicode's White_Space property, and the byte-order mark that joined files leave in front of a value.
WHITE_SPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
MISSING = ("", "\\N")
LIST_CURE = "Take each element with --each NAME=COLUMN, on count or distinct, or pick one with --column."
PERIODS = ("hour", "day", "week", "month")

# Every input has this column: the record's `path` in the ledger.
FILE_NAME = "input_file_name()"

# The columns of an answer.
SIDE = "side"
UNIQUES, RECORDS, PERIOD, STEP = "uniques", "records", "period", "step"
TIMES = "times"
COHORT, OFFSET, SIZE, RETURNED = "cohort", "offset", "size", "returned"
SESSIONS, BOUNCES, SECONDS, START, END = "sessions", "bounces", "seconds", "start", "end"
# Equal records are folded into one row on their way to Spark. This column says how many a row stands for.
WEIGHT = "records"
# With `--each`, a record has a row for each element of its list. This column tells which rows are one record's.
RECORD_ID = "_uniques_record_id"
# Of a funnel. Its plan grows with the cube of this, and 64 bits must hold this times the microseconds of the year 9999.
MAX_STEPS = 20
