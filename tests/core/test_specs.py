import pytest
from hypothesis import given
from hypothesis import strategies as st

from belated import BelatedError
from belated.core.specs import Spec

values = (
    st.integers() | st.floats(allow_nan=False) | st.booleans() | st.sampled_from(["4x4", "a/b"])
)


@given(st.lists(values, max_size=3), st.dictionaries(st.sampled_from("abc"), values))
def test_a_spec_gives_back_what_was_written(listed, options):
    parts = [*map(str, listed), *(f" {key} = {value}" for key, value in options.items())]
    spec = Spec.parse("Some/name-v0:" + ",".join(parts))
    assert (spec.name, list(spec.values), spec.options) == ("Some/name-v0", listed, options)


@pytest.mark.parametrize("path", ["mine.npz", r"C:\data\a,b=c.NPZ", "a.npz/b:c.npz"])
def test_any_path_to_an_npz_is_a_name(path):
    assert Spec.parse(path).name == path
    spec = Spec.parse(f"{path}:noise=bernoulli")
    assert (spec.name, spec.options) == (path, {"noise": "bernoulli"})


@pytest.mark.parametrize(
    ("text", "message"),
    [("a:x=1,x=2", "twice"), ("a:1,,2", "empty"), ("a:x=", "empty"), ("a" * 10**5, "characters")],
)
def test_a_malformed_spec_is_explained(text, message):
    with pytest.raises(BelatedError, match=message):
        Spec.parse(text)
