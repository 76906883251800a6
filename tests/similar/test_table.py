from hypothesis import given, settings
from hypothesis import strategies as st

from jtriage.similar.table import Table, encode, pack, unpack

keys = st.text(st.characters(min_codepoint=32, exclude_categories=["Cs"]), max_size=4)


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(keys, st.text(max_size=30) | st.lists(st.integers())), keys)
def test_finds_exactly_what_was_written(records, other):
    table = Table(encode(records.items()))
    assert {key: table.get(key) for key in records} == records
    assert table.get(other) == records.get(other)


def test_packed_lists_come_back_whole():
    table = Table(encode([("long", pack(range(70_000))), ("plain", 1), ("short", pack([2**32 - 1]))]))
    assert unpack(table.packed("long")) == tuple(range(70_000))
    assert unpack(table.packed("short")) == (2**32 - 1,)
    assert table.packed("absent") == b""


def test_any_changed_or_missing_byte_is_noticed():
    data = encode([("a", 1), ("b", pack([2, 3]))])
    assert Table(data).is_intact()
    for position in range(len(data)):
        assert not Table(data[:position] + b"?" + data[position + 1 :]).is_intact()
        assert not Table(data[:position]).is_intact()
