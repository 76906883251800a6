import pytest

from tests.prose import as_posted, loose_code


@pytest.mark.parametrize(
    "code",
    [
        *("dir()", "use_cuda", "__init__", "atomicCAS", "jt.code", ".pth", "--gpus", "-np", "/dev/shm"),
        *("a/b/c", r"C:\jittor", "rtol=1e-3", "@in0", "#include", "//", "%", "std::array", "[3,4]"),
        *("'RGB'", '"RGB"', "...", "(c)", "PATH", "nvidia-smi", "https://example.org"),
    ],
)
def test_code_is_found_outside_a_span_only(code):
    assert loose_code(f"Use {code} here.") == [code]
    assert loose_code(f"请用{code}。") == [code]
    assert loose_code(f"Use `{code}` here.") == []


@pytest.mark.parametrize(
    "text",
    [
        "Jittor's cuDNN 8 (not 9) needs sm_70, g++'s OpenMP and 50% of 1.3.9.x on macOS.",
        "A 3-D op, the inputs' shapes, and -1.[? Your card is sm_{arch}.?][? It needs {need:size}.?]",
        "{count}% of `{name}`'s values[? ({count:,})?].",
    ],
)
def test_words_are_not_code(text):
    assert loose_code(text) == []


def test_half_a_span_is_found():
    assert loose_code("Call `item here.") == ["`item"]


def test_the_forum_changes_loose_code_and_keeps_a_span():
    assert as_posted("f('a') -- `f('a') --`") == ("f(‘a’) – ", ["f('a') --"])
