import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena_common.spreadsheets import csv_bytes


def read(data, **dialect):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), **dialect))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", '"=1', "\N{FULLWIDTH EQUALS SIGN}1"])
def test_text_that_could_be_a_formula_gets_an_apostrophe_in_heads_too(text):
    assert read(csv_bytes([text], [[text]])) == [[f"'{text}"]] * 2


def test_numbers_and_plain_text_are_unchanged():
    rows = [[-1, -0.5, None, "a-b", 'say "x",\nthen y']]
    assert csv_bytes(["h"], rows) == b'h\r\n-1,-0.5,,a-b,"say ""x"",\nthen y"\r\n'


def test_other_alphabets_get_a_byte_order_mark_and_a_lone_surrogate_is_replaced():
    assert csv_bytes(["é\ud800"], []) == "\ufeffé?\r\n".encode()


@given(st.lists(st.text('=+-@;,\t\r\n "a'), min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_no_cell_starts_a_formula_whichever_separator_the_reader_assumes(cells, delimiter):
    rows = read(csv_bytes(["h"], [cells]), delimiter=delimiter)
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]
