from math import isclose

import pytest
from hypothesis import given
from hypothesis import strategies as st

import yisou
from yisou.intents.sub_intents import Facet, mix
from yisou.query.criteria import Finding
from yisou.ranking.diversity import diversify, sort_diversity

# Eighths multiply exactly, so a tie is a tie in both implementations.
EIGHTHS = st.integers(0, 8).map(lambda each: each / 8)
DIAGNOSES = ["急性阑尾炎"] * 25 + ["胆囊炎"] * 12 + ["胰腺炎"] * 6 + ["肠梗阻"] * 3 + ["输尿管结石"] * 2


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    texts = [f"主诉：腹痛{at % 7 + 1}天。\n诊断：{diagnosis}。" for at, diagnosis in enumerate(DIAGNOSES)]
    texts += ["既往史：曾有腹痛。"] * 10 + ["诊断：二尖瓣狭窄。"] * 60 + ["既往史：多发性硬化。"] * 7
    texts += ["CT提示肺气肿。", "CT示肺气肿。诊断：肺炎。"] * 15
    with yisou.open(tmp_path_factory.mktemp("ward")) as library:
        library.add("records", [{"id": str(at), "text": text} for at, text in enumerate(texts)])
        yield library


def test_the_worked_example():
    values = [{0: value} for value in (0.5, 0.2, 0.15, 0.05, 0.05, 0.05, 0.05)] + [{1: 0.33}] * 3
    assert [at + 1 for at in sort_diversity([0.7, 0.3], values)][:5] == [1, 8, 2, 9, 10]


@given(st.lists(EIGHTHS, min_size=3, max_size=3), st.lists(st.dictionaries(st.integers(0, 2), EIGHTHS), max_size=12))
def test_the_lazy_order_is_the_greedy_order(probabilities, values):
    unmet, left, expected = list(probabilities), list(range(len(values))), []
    while left:
        best = max(left, key=lambda at: sum(unmet[intent] * value for intent, value in values[at].items()))
        left.remove(best)
        expected.append(best)
        unmet = [each * (1 - values[best].get(intent, 0)) for intent, each in enumerate(unmet)]
    assert list(sort_diversity(probabilities, values)) == expected


def test_a_best_match_comes_first_though_it_serves_no_sub_intent():
    assert list(diversify([0.5, 1, 0.5, 0.4], [0.6, 0.4], [{0: 1, 2: 1}, {3: 1}])) == [1, 0, 3, 2]


def test_the_first_page_covers_the_diagnoses(ward):
    found = ward.search("腹痛", limit=5)
    assert len({DIAGNOSES[int(hit.id)] for hit in found.hits}) >= 4
    assert len({DIAGNOSES[int(hit.id)] for hit in ward.search("腹痛", limit=5, diversify=False).hits}) == 1
    assert isclose(sum(each.probability for each in found.intents), 1)


def test_a_rare_meaning_reaches_the_first_page(ward):
    assert {hit.intent for hit in ward.search("MS").hits} == {"二尖瓣狭窄", "多发性硬化"}


@pytest.mark.parametrize("query", ["腹痛", "MS", "CT 提示 肺气肿", "-腹痛", "胆囊炎 OR 肺炎"])
@pytest.mark.parametrize("diversified", [True, False])
def test_paging_never_repeats_or_drops_a_hit(ward, query, diversified):
    whole = ward.search(query, limit=None, diversify=diversified)
    ids = [hit.id for hit in whole.hits]
    assert sorted(ids) == sorted({hit.id for hit in ward.search(query, limit=None, diversify=False).hits})
    assert len(ids) == whole.total > 20
    for size in (3, 10, 49):
        pages = [
            ward.search(query, limit=size, offset=at, diversify=diversified) for at in range(0, len(ids) + 1, size)
        ]
        assert [hit.id for page in pages for hit in page.hits] == ids
        assert {page.total for page in pages} == {whole.total}


@pytest.mark.parametrize("query", ["腹痛", "MS", "消化系统疾病", "CT 提示 肺气肿"])
def test_each_sub_intent_narrows_the_search(ward, query):
    whole = ward.search(query, limit=None)
    assert whole.intents
    for intent in whole.intents:
        narrowed = {hit.id for hit in ward.search(intent.query, limit=None).hits}
        assert narrowed and narrowed <= {hit.id for hit in whole.hits}


def test_another_grade_of_what_was_asked_is_no_sub_intent(library):
    library.add("records", {"id": "1", "text": "既往史：高血压2级。\n诊断：高血压3级，痛风。"})
    assert [each.name for each in library.search("高血压3级").intents] == ["痛风"]


def test_sub_intents_with_one_query_are_one():
    facets = [Facet(name, Finding("咳嗽"), ("inferred",), 1.0, {at: 1.0}) for at, name in enumerate(("咳嗽", "干咳"))]
    (mixed,) = mix(facets, [])
    assert (mixed.weight, mixed.members) == (1, {0: 1, 1: 1})
