import warnings

import pytest

from jtriage.model.ops import Operand
from jtriage.rerun.rebuild.source_calls import Call, read_calls


def test_a_layer_and_its_input_are_read():
    call = read_calls("y = nn.Conv2d(3, 8, (3, 5), stride=2)(jt.ones((2, 1, 28, 28), dtype='float16'))")[0]
    assert call == Call("Conv2d", (3, 8, (3, 5)), {"stride": 2}, Operand("float16", (2, 1, 28, 28)))


def test_only_literals_are_values():
    assert read_calls("if x.view(n, 2 ** 10, -1):")[0].args == (None, None, None, -1)


def test_the_line_is_not_run(tmp_path):
    marker = tmp_path / "m"
    read_calls(f"jt.ones(open({marker.as_posix()!r}, 'w').write('x'))")
    assert not marker.exists()


@pytest.mark.parametrize(
    "code", ["f(x,", "(" * 390, "x\0", "f(1)" * 1000, "f('\\d')", "f(1if x else 2)", "-" * 390 + "1"]
)
def test_a_line_that_cannot_be_read_gives_nothing_quietly(code):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert read_calls(code) == ()
    assert not caught
