import re
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.formats import names
from geneloom.formats.names import FILE_NAME, SAM_REFERENCE, SPREADSHEET, XML, as_bytes, as_text
from geneloom.kernels import Strings

FORMATS = [value for value in vars(names).values() if isinstance(value, names.Escaping)]
PIECES = [*'%=+-@",./*\t\n\0 5aé\uffff\udcff', "25", "%25", "3D", "2C", "2D", "2E", "C3", "09"]
awkward = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@settings(max_examples=200)
@given(st.lists(awkward, max_size=5))
def test_what_is_encoded_reads_back_one_by_one_and_in_bulk(texts):
    strings = Strings.of(map(as_bytes, texts))
    for escaping in FORMATS:
        encoded = escaping.encode_all(strings)
        assert list(map(as_text, encoded.tolist())) == list(map(escaping.encode, texts))
        assert escaping.decode_all(encoded).tolist() == strings.tolist()


@settings(max_examples=200)
@given(awkward.filter(bool))
def test_each_format_accepts_what_is_encoded_for_it(name):
    allowed = r"[0-9A-Za-z!#$%&+./:;?@^_|~-][0-9A-Za-z!#$%&*+./:;=?@^_|~-]*"
    assert re.fullmatch(allowed, SAM_REFERENCE.encode(name))
    assert ElementTree.fromstring(f"<a>{escape(XML.encode(name))}</a>").text == XML.encode(name)
    assert not re.search(r"^\.|[/\0]", FILE_NAME.encode(name))
    cell = SPREADSHEET.encode(name)
    assert not re.search(r'^[=@"]|[\t\n]', cell)
    assert cell[0] not in "+-" or set(cell[1:]) <= set("0123456789.")


@pytest.mark.parametrize("name", ["007", "NA", "a b", "é", "a,b", "50%", "a%3Db", "a=b", "-5", "-"])
def test_a_spreadsheet_gets_harmless_names_unchanged(name):
    assert SPREADSHEET.encode(name) == SPREADSHEET.decode(name) == name


def test_only_the_offending_character_changes():
    assert SPREADSHEET.encode("=SUM(A1)=1") == "%3DSUM(A1)=1"
    assert SPREADSHEET.encode("%3Da") == "%253Da"
    assert SAM_REFERENCE.encode("gene,1|é=") == "gene%2C1|%C3%A9="
    assert FILE_NAME.encode("../café 1") == "%2E.%2Fcafé 1"


def test_names_are_encoded_in_every_block():
    texts = ["plain"] * names.NAMES_AT_ONCE + ["=a", "", "b\tc"]
    assert SPREADSHEET.encode_all(Strings.of(texts)).tolist()[-4:] == [
        *(b"plain", b"%3Da", b"", b"b%09c")
    ]
