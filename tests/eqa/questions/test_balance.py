from collections import Counter
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from eqa.questions.balance import Kind, Sieve, flattened, thinned
from eqa.questions.templates import TYPES

kinds = st.builds(Kind, st.sampled_from(["color", "count"]), st.sampled_from("abc"), st.sampled_from("012345"))
kinds |= st.builds(Kind, st.just("existence"), st.sampled_from("abc"), st.sampled_from(["yes", "no"]))
counts = st.dictionaries(kinds, st.integers(1, 60), min_size=15)


def asked(question_type, text, **answers):
    return Counter({Kind(question_type, text, answer): count for answer, count in answers.items()})


def test_peaks_are_cut_and_a_sure_thing_goes():
    colors = asked("color", "a", red=88, blue=5, pink=5, grey=3, white=2) + asked("color", "b", red=9)
    assert flattened(colors) == asked("color", "a", red=5, blue=5, pink=5, grey=3, white=2)
    assert flattened(asked("existence", "c", yes=40, no=7)) == asked("existence", "c", yes=7, no=7)


@given(counts, st.integers(1, 30))
def test_no_answer_has_more_than_its_share_of_a_wording(counts, houses):
    flat = flattened(counts)
    for kept in (flat, flattened(thinned(flat, houses))):
        for kind, count in kept.items():
            same_wording = sum(n for other, n in kept.items() if other[:2] == kind[:2])
            assert count <= counts[kind] and count * TYPES[kind.type].spread <= same_wording


@given(counts, st.integers(1, 30))
def test_thinning_keeps_about_a_types_budget(counts, houses):
    kept = thinned(counts, houses)
    for name in ("color", "count", "existence"):
        offered, total = (sum(n for kind, n in each.items() if kind.type == name) for each in (counts, kept))
        assert 0 <= total - min(offered, TYPES[name].per_house * houses) < 6


@given(counts, st.integers())
def test_a_sieve_passes_exactly_its_quotas(counts, seed):
    quotas = flattened(counts)
    assert Counter(filter(Sieve(counts, quotas, Random(seed)).passes, Counter(counts).elements())) == quotas
