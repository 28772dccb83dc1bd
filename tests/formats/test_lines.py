"""The `lines` format."""

from formats.harness import read


def test_lines_are_exact_less_line_end_and_bom():
    found = read("\ufeff10.3.02.19\r\n 10.3.2.19\t\n\n \n\ufeff\\N\na\rb", "line=line", "a", format="lines")
    assert (found.values, found.counts["blank"]) == (["10.3.02.19", " 10.3.2.19\t", "\\N", "a\rb"], 2)


def test_a_header_of_lines_is_skipped_with_its_repeats():
    found = read("\nid\na\nid\nb\n", "line=line", "a", format="lines", header=True)
    assert (found.values, found.audit.files[0].shape.header) == (["a", "b"], "id")
