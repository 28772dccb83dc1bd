"""What each of Spark's functions and operators wants at each position, and what it gives.

A signature lists what is wanted, then the result. `x?` may be left out, and `[x y]` repeats. Beside the types:

    same      a value to choose from, of one type with the others so marked; as a result, that type
    equal     a value that is compared with the others so marked; `ordered` if for size
    number    any number; as a result, the widest of those given
    int       an integer of 32 bits
    days      an interval of whole days, months or years
    json      JSON text, which a column may hold as a list or an object
    date!     a value that has this very type already; likewise for other types
    formatted what the function's pattern prints there
    element   what the list or map in the first place holds
    first     as a result, the type of the first argument; `last` likewise
    any       whatever is given; a text column stays text

Where a name has several signatures, the first that fits is taken.
"""

import re
from dataclasses import dataclass

_TABLE = {
    # Conditions and choices.
    "boolean [boolean] -> boolean": "and or",
    "boolean -> boolean": "not",
    "equal equal -> boolean": "= <> <=>",
    "equal equal [equal] -> boolean": "in",
    "ordered ordered -> boolean": "< <= > >=",
    "ordered ordered ordered -> boolean": "between",
    "ordered ordered [ordered] -> same": "greatest least",
    "same [same] -> same": "coalesce",
    "[boolean same] same -> same": "case",
    "int same [same] -> same": "elt",
    "any -> boolean": "isnull is_variant_null is_valid_variant",
    "boolean text? -> unknown": "assert_true",
    # Numbers.
    "number -> number": "abs negative positive",
    "number number -> number": "+ - * % pmod",
    "number number -> quotient": "/",
    "exact exact -> exact": "exact/",
    "number number -> integer": "div",
    "double! -> integer": "floor ceil",
    "float! -> integer": "floor ceil",
    "number int? -> number": "round bround floor ceil",
    "-> double": "e pi",
    "double -> double": "acos acosh asin asinh atan atanh cbrt cos cosh cot csc degrees exp expm1 ln log10 log1p log2 "
    "radians rint sec sign sin sinh sqrt tan tanh",
    "double double -> double": "atan2 hypot log nanvl pow",
    "double -> boolean": "isnan",
    "double double double integer -> integer": "width_bucket",
    "int -> integer": "factorial",
    "integer -> integer": "~ bit_count bitmap_bit_position bitmap_bucket_number",
    "integer integer -> integer": "& | ^",
    "integer int -> integer": "shiftleft shiftright shiftrightunsigned bit_get",
    "integer -> text": "bin char",
    "number any -> text": "format_number",
    # Times.
    "-> timestamp": "current_timestamp",
    "date -> integer": "year quarter month day dayofweek dayofyear weekday weekofyear unix_date",
    "timestamp -> integer": "hour minute second unix_seconds unix_millis unix_micros",
    "date -> text": "dayname monthname",
    "date -> date": "last_day",
    "date int -> date": "add_months date_add date_sub",
    "date text -> date": "next_day trunc",
    "date date -> integer": "datediff",
    "timestamp timestamp boolean? -> double": "months_between",
    "timestamp text -> text": "date_format",
    "timestamp text -> timestamp": "from_utc_timestamp to_utc_timestamp",
    "text timestamp -> timestamp": "date_trunc convert_timezone",
    "text text timestamp -> timestamp": "convert_timezone",
    "text timestamp -> integer": "date_part",
    "text any -> integer": "date_part",
    "any int timestamp -> timestamp": "timestampadd",
    "any timestamp timestamp -> integer": "timestampdiff",
    "interval timestamp timestamp? -> timestamp": "time_bucket",
    "date! days -> date": "+ -",
    "timestamp interval -> timestamp": "+ -",
    "interval timestamp -> timestamp": "+",
    "timestamp! timestamp -> interval": "-",
    "timestamp timestamp! -> interval": "-",
    "date date -> elapsed": "-",
    "date! int -> date": "+ -",
    "int date! -> date": "+",
    "interval interval -> interval": "+ -",
    "interval double -> interval": "* /",
    "double interval -> interval": "*",
    "interval -> interval": "abs negative positive",
    "int -> date": "date_from_unix_date",
    "exact -> timestamp": "timestamp_seconds",
    "integer -> timestamp": "timestamp_millis timestamp_micros",
    "int int int -> date": "make_date",
    "int int int int int exact text? -> timestamp": "make_timestamp",
    "date any? text? -> timestamp": "make_timestamp",
    "int? int? int? int? int? int? exact? -> interval": "make_interval try_make_interval",
    "int? int? int? exact? -> interval": "make_dt_interval",
    "int? int? -> interval": "make_ym_interval",
    "int int exact -> unknown": "make_time",
    "number -> unknown": "time_from_seconds",
    "integer -> unknown": "time_from_millis time_from_micros",
    # With a pattern, the user says how the text is to be read.
    "date! text -> timestamp": "to_timestamp",
    "timestamp! text -> timestamp": "to_timestamp",
    "text text -> timestamp": "to_timestamp",
    "text text -> decimal": "try_to_number",
    "formatted text -> text": "to_char",
    "text [formatted] -> text": "format_string",
    # Text.
    "-> text": "current_catalog current_database current_path current_schema current_timezone current_user "
    "input_file_name session_user user version",
    "-> integer": "input_file_block_length input_file_block_start",
    "text -> text": "lower upper initcap reverse soundex quote md5 sha1 base64 url_encode url_decode collation "
    "make_valid_utf8 validate_utf8 try_validate_utf8",
    "text -> integer": "length bit_length octet_length ascii crc32",
    "text -> boolean": "luhn_check is_valid_utf8",
    "text text -> integer": "instr find_in_set regexp_count xpath_int xpath_long xpath_short",
    "text text? -> text": "trim ltrim rtrim",
    "text text -> text": "regexp_substr xpath_string collate decode",
    "text text -> boolean": "rlike contains startswith endswith xpath_boolean",
    "text text -> double": "xpath_double xpath_float xpath_number",
    "text text text? -> boolean": "like ilike",
    "text text text? -> text": "replace parse_url",
    "text text text -> text": "translate",
    "text text int -> text": "split_part substring_index",
    "text text int? -> text": "regexp_extract",
    "text text int? -> integer": "locate levenshtein regexp_instr",
    "text text text int? -> text": "regexp_replace",
    "text text int int? -> text": "overlay",
    "text int -> text": "left right repeat sha2",
    "text int int? -> text": "substr",
    "text int int -> text": "conv",
    "text int text? -> text": "lpad rpad",
    "text text? text? text? text? -> text": "mask",
    "int -> text": "space",
    "[text] -> text": "concat",
    "text [text] -> text": "concat_ws",
    "text [any] -> text": "concat_ws",
    "any -> text": "hex typeof",
    "any any? -> text": "to_json to_csv to_xml schema_of_csv schema_of_json schema_of_xml schema_of_variant",
    "any [any] -> integer": "hash xxhash64",
    # Lists, maps and structs.
    "[same] -> list of same": "array",
    "same int -> list of same": "array_repeat",
    "integer integer integer? -> list of integer": "sequence",
    "date! date interval? -> list of date": "sequence",
    "timestamp timestamp interval? -> list of timestamp": "sequence",
    "json text -> text": "get_json_object",
    "json -> integer": "json_array_length",
    "json -> list of text": "json_object_keys",
    "json any any? -> unknown": "from_json",
    "text text -> list of text": "xpath",
    "text text int? -> list of text": "split regexp_extract_all",
    "text text? text? -> map of text": "str_to_map",
    "list -> integer": "size",
    "map -> integer": "size",
    "list -> first": "array_compact array_distinct array_sort reverse",
    "list -> element": "array_max array_min flatten",
    "list int -> element": "[] get element_at",
    "map text -> element": "[] element_at",
    "list element -> boolean": "array_contains",
    "list element -> integer": "array_position",
    "list element -> first": "array_append array_prepend array_remove",
    "list int element -> first": "array_insert",
    "list int int -> first": "slice",
    "list boolean? -> first": "sort_array",
    "list text text? -> text": "array_join",
    "list list -> boolean": "arrays_overlap",
    "list list -> first": "array_except array_intersect array_union",
    "list [list] -> first": "concat",
    "list any -> boolean": "exists forall",
    "list any -> first": "filter array_sort",
    "list any -> list of last": "transform",
    "list list any -> list of last": "zip_with",
    "list any any any? -> unknown": "aggregate reduce",
    "list [list] -> unknown": "arrays_zip map_from_arrays map_from_entries",
    "map -> list of text": "map_keys",
    "map -> list of element": "map_values",
    "map text -> boolean": "map_contains_key",
    "map any -> first": "map_filter",
    "map [map] -> first": "map_concat",
    "[text same] -> map of same": "map",
    "map [any] -> unknown": "map_entries map_zip_with transform_keys transform_values",
    "list list -> double": "vector_cosine_similarity vector_inner_product vector_l2_distance",
    # The rest take and give what no text column is read as: bytes, variants, sketches, shapes and times of day.
    "[any] -> unknown": ". [] named_struct raise_error sentences encode unbase64 unhex try_to_binary "
    "aes_encrypt try_aes_decrypt from_csv from_xml from_avro to_avro schema_of_avro "
    "from_protobuf to_protobuf try_parse_json to_variant_object try_variant_get "
    "current_time try_to_time time_diff time_trunc time_to_micros time_to_millis time_to_seconds "
    "bitmap_count approx_top_k_estimate vector_norm vector_normalize",
}
_OTHER_FAMILIES = re.compile(r"(?:hll|kll|theta|tuple|st)_\w+")

# Their value is not the same in every run.
UNSTEADY = frozenset(
    "current_catalog current_database current_path current_schema current_time current_timestamp "
    "current_user input_file_block_length input_file_block_start input_file_name session_user user version".split()
)
ONE_RECORD = "SQL looks at one record at a time: no subquery, aggregate, window, generator or random value."
# Random values, calls into Java, and whatever takes or gives more than one record.
REFUSED = re.compile(
    r"rand|randn|random|randstr|shuffle|uniform|uuid|monotonically_increasing_id|spark_partition_id|"
    r"(try_)?reflect|java_method|distinct|every column|filter where|"
    r"\w+_agg(_\w+)?|any|any_value|approx_(count_distinct|percentile|top_k(_accumulate|_combine)?)|"
    r"(try_|vector_)?(avg|sum)|(bit|bool)_(and|or|xor)|collect_\w+|corr|count(_if|_min_sketch)?|covar_\w+|every|"
    r"(first|last|nth)(_value)?|grouping(_id)?|histogram_numeric|kurtosis|listagg|(max|min)(_by)?|mean|measure|"
    r"median|mode|percentile\w*|regr_\w+|skewness|some|std(dev\w*)?|var_\w+|variance|"
    r"cume_dist|(dense_|percent_)?rank|lag|lead|ntile|row_number|(session_)?window(_time)?|"
    r"(pos|variant_)?explode(_outer)?|inline(_outer)?|stack|json_tuple|range|collations|sql_keywords|python_worker_logs"
)


@dataclass(frozen=True)
class Signature:
    head: tuple[str, ...]
    repeated: tuple[str, ...]
    tail: tuple[str, ...]
    result: str

    @classmethod
    def read(cls, text: str) -> "Signature":
        wanted, _, result = text.partition("-> ")
        head, repeated, tail = (tuple(part.split()) for part in [*re.split(r"[][]", wanted), "", ""][:3])
        return cls(head, repeated, tail, result)

    def wants(self, count: int) -> list[str] | None:
        """What is wanted of each of so many arguments, or None if it takes another number."""
        repeats = max(0, count - len(self.head) - len(self.tail)) // max(1, len(self.repeated))
        places = [*self.head, *self.repeated * repeats, *self.tail]
        if count > len(places) or not all(place.endswith("?") for place in places[count:]):
            return None
        return [place.rstrip("?") for place in places[:count]]


SIGNATURES: dict[str, list[Signature]] = {}
for _text, _names in _TABLE.items():
    for _name in _names.split():
        SIGNATURES.setdefault(_name, []).append(Signature.read(_text))


def signatures(name: str) -> list[Signature]:
    return SIGNATURES["named_struct"] if _OTHER_FAMILIES.fullmatch(name) else SIGNATURES.get(name, [])


def is_foreign(name: str) -> bool:
    """Whether it names a function that is not Spark's own."""
    return name.isidentifier() and name != "cast" and not signatures(name) and not REFUSED.fullmatch(name)
