import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneloom.errors import InputError
from geneloom.study.batches import plan_batches, store_batch

sheets = st.lists(st.sampled_from([f"s{n}" for n in range(12)]), unique=True, min_size=1)


@given(st.lists(st.tuples(sheets, st.integers(1, 5)), min_size=1, max_size=4), st.randoms())
def test_a_sample_keeps_its_batch_through_any_edits(tmp_path_factory, runs, random):
    folder, home = tmp_path_factory.mktemp("batches"), {}
    for samples, size in runs:
        plan = plan_batches(folder, samples, size)
        assert sorted(name for names in plan.values() for name in names) == sorted(samples)
        for batch in random.sample(sorted(plan), len(plan)):
            store_batch(str(folder / batch / "counts"), plan[batch])
            assert plan_batches(folder, samples, size) == plan  # as a job that starts later sees it
            assert all(home.setdefault(name, batch) == batch for name in plan[batch])


def test_new_samples_form_new_batches(tmp_path):
    store_batch(str(tmp_path / "0001/counts"), ["b"])
    assert plan_batches(tmp_path, [*"abcd"], 2) == {"0001": ["b"], "0002": [*"ac"], "0003": ["d"]}


@pytest.mark.parametrize("text", ["", "[]", '{"format": "geneloom batch", "version": 2}'])
def test_a_foreign_list_of_members_is_refused(tmp_path, text):
    (tmp_path / "0001").mkdir()
    (tmp_path / "0001/members.json").write_text(text)
    with pytest.raises(InputError, match=r"members\.json is damaged, or from a newer"):
        plan_batches(tmp_path, ["a"], 2)


def test_a_few_samples_over_join_the_last_batch_whichever_is_stored_first(tmp_path):
    samples = [f"s{number}" for number in range(10)]
    planned = plan_batches(tmp_path, samples, 4, slack=2)
    assert [*map(len, planned.values())] == [4, 6]
    for batch in planned:
        store_batch(str(tmp_path / batch / batch / "counts"), planned[batch])
        assert plan_batches(tmp_path / batch, samples, 4, slack=2) == planned
