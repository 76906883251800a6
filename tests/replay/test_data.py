"""The data's way in: NumPy, transforms and batches."""

import numpy as np
import pytest

from jtriage.model.report import Edit
from tests.replay.programs import last_shape, replayer

SETUP = "a = np.zeros((4, 5, 6, 3), dtype=np.uint8)\nrng = np.random.default_rng(0)\n"


@pytest.mark.parametrize(
    "expression",
    [
        *("a[0]", "a[..., None, 1:]", "a[:, ::2, -3:]", "a[[0, 1], :, [1, 2]]", "a[:, np.arange(2)]", "a[1, :, [0, 1]]"),
        *("a.transpose(0, 3, 1, 2)", "a.T", "np.moveaxis(a, -1, 1)", "a.swapaxes(1, 2)", "a.reshape(4, -1)", "a.flatten()"),
        *("np.expand_dims(a, -1)", "a[:1].squeeze()", "a / 255.0", "a.astype('float32') * 2", "a - np.ones(3)", "a > 1"),
        *("a.mean(axis=(1, 2))", "a.max(1, keepdims=True)", "a.argmax(-1)", "np.repeat(a, 2, axis=1)", "np.tile(a, (2, 1))"),
        *("np.stack([a, a], 1)", "np.concatenate([a, a[:1]])", "np.hstack([a, a])", "np.pad(a[0, 0], ((1, 2), (0, 0)))"),
        *("np.array([[1, 2.0]] * 3)", "np.float32([a[0] for _ in range(100)])", "np.eye(5)[[1, 2]]", "a[0, 0] @ np.ones((3, 2))"),
        *("np.arange(2, 11, 3)", "np.linspace(0, 1, 7)", "np.full((2, 2), 1)", "np.zeros_like(a)", "np.random.rand(2, 3)"),
        *("rng.integers(0, 5, (2, 3))", "rng.normal(size=4)", "rng.random((2, 1), dtype=np.float32)", "rng.permutation(6)"),
    ],
)  # fmt: skip
def test_an_array_has_the_shape_and_dtype_that_numpy_gives(expression):
    names = {"np": np}
    exec(f"{SETUP}out = {expression}", names)
    result = replayer(SETUP + expression).run().steps[-1].result
    assert (result.shape, result.dtype) == (names["out"].shape, names["out"].dtype.name)


@pytest.mark.parametrize(
    "expression", ["a.reshape(7, -1)", "a.transpose(2, 0, 1)", "a + np.ones(4)", "np.stack([a, a[0]])"]
)
def test_an_array_call_fails_where_numpy_raises(expression):
    with pytest.raises(ValueError):  # noqa: PT011 - NumPy's wording varies
        exec(SETUP + expression, {"np": np})
    assert replayer(f"{SETUP}{expression}  # fails").run().failure.kind == "array"


DATASET = """
    class Rows(Dataset):
        def __init__(self):
            super().__init__(batch_size=4)
            self.rows = np.zeros((30, 6))
        def __len__(self):
            return len(self.rows)
        def __getitem__(self, i):
            return {"x": self.rows[i], "y": i}
    for epoch in range(50):
        for batch in Rows():
            batch["x"].view(4, 6)  # fails
"""


def test_the_first_batch_and_the_short_last_one_are_followed():
    trace = replayer(DATASET).run()
    batches = [step.result.operand for step in trace.steps if step.kind == "batch"]
    assert batches == [("float32", (4, 6)), ("int32", (4,)), ("float32", (2, 6)), ("int32", (2,))]
    assert trace.failure.inputs[0].shape == (2, 6)


def test_dropping_the_last_batch_passes():
    edit = Edit("train.py", 4, "batch_size=4", "batch_size=4, drop_last=True")
    assert replayer(DATASET).run([edit]).ending == "finished"


def test_transforms_give_a_picture_its_size():
    source = """
        from PIL import Image
        steps = transform.Compose([transform.Resize((12, 10)), transform.RandomHorizontalFlip(), transform.ToTensor()])
        steps(Image.open("a.png"){})
    """
    assert last_shape(source.format(".convert('RGB')")) == (3, 12, 10)
    assert last_shape(source.format("")) is None
