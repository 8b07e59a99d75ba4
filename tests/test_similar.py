import math
import random
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import rjieba
from hypothesis import given
from hypothesis import strategies as st

import yisou
from yisou.library.similar import models, vectors
from yisou.ranking.similar import building, candidates, index, loops, scoring
from yisou.ranking.similar.duplicates import fold_duplicates
from yisou.terminology.regions import region_in, region_of

SYMPTOMS = ["头晕", "头痛", "咳嗽", "发热", "腹泻", "恶心", "胸闷", "失眠", "皮疹", "鼻塞"]
DRUGS = ["氨氯地平", "布洛芬", "阿莫西林", "奥美拉唑", "二甲双胍"]
WORDS = ["昨天", "加班", "旅游", "天气", "火锅", "学校", "冬天", "的", "请问"]
PLACES = {"北京": "华北", "保定": "华北", "杭州": "华东", "成都": "西南", None: None}
FEW = [
    {"id": "bowel", "text": "腹泻两天，一天五六次", "answer": "先补液。"},
    {"id": "cough", "text": "咳嗽一周，晚上厉害", "sex": "男", "age": 30},
    {"id": "fever", "text": "孩子咳嗽，还发烧", "sex": "女", "age": 4},
    {"id": "no-fever", "text": "孩子咳嗽，不发烧", "sex": "女", "age": 4},
    {"id": "reflux", "text": "总是烧心"},
    {"id": "skin", "text": "胳膊上起了红疹，很痒"},
]


def made_up(count, seed=0):
    rng = random.Random(seed)
    return [
        {
            "id": f"d{seed}-{number}",
            "text": "，".join(rng.choices(SYMPTOMS + DRUGS + WORDS, k=rng.randint(2, 7))),
            "sex": rng.choice(["男", "女", None]),
            "age": rng.choice([20, 44, 45, 59, 60, None]),
            "region": rng.choice(list(PLACES)),
        }
        for number in range(count)
    ]


def ids(results):
    return [hit.id for hit in results.hits]


@pytest.fixture
def few(library):
    library.add("consultations", FEW)
    return library


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    with yisou.open(tmp_path_factory.mktemp("many")) as opened:
        opened.add("consultations", made_up(120))
        yield opened


def printed_score(query, document, corpus):
    def counts(of, vocabulary):
        parts = [part for part in of["text"].split("，") if part in vocabulary]
        return Counter(parts if vocabulary is not WORDS else (word for part in parts for word in rjieba.cut(part)))

    def vector(of, vocabulary):
        return {
            word: count * math.log((len(corpus) + 1) / (sum(word in each["text"] for each in corpus) + 0.5))
            for word, count in counts(of, vocabulary).items()
            if word not in ("的", "请问")
        }

    def cosine(vocabulary):
        a, b = vector(query, vocabulary), vector(document, vocabulary)
        return sum(a[word] * b.get(word, 0) for word in a) / (math.hypot(*a.values()) * math.hypot(*b.values()) or 1)

    def field(read, chance):
        a, b = read(query), read(document)
        return chance if a is None or b is None else a == b

    text = 0.4 * cosine(SYMPTOMS) + 0.4 * cosine(DRUGS) + 0.05 * cosine(WORDS)
    sex = field(lambda of: of["sex"], 1 / 2)
    age = field(lambda of: of["age"] and (of["age"] >= 45) + (of["age"] >= 60), 1 / 3)
    return text and text + 0.05 * (sex + age + field(lambda of: PLACES[of["region"]], 1 / 8))


@pytest.mark.parametrize("query", made_up(8, seed=1), ids=lambda query: query["id"])
def test_the_printed_model_agrees_with_brute_force(many, query):
    corpus = made_up(120)
    expected = {each["id"]: score for each in corpus if (score := printed_score(query, each, corpus))}
    fields = {name: query[name] for name in ("sex", "age", "region")}
    hits = many.similar(query["text"], model="paper", limit=120, **fields).hits
    assert {hit.id: hit.score for hit in hits} == pytest.approx(expected, abs=1e-4)
    best = many.similar(query["text"], model="paper", limit=5, **fields).hits
    assert [hit.score for hit in best] == pytest.approx(sorted(expected.values(), reverse=True)[:5], abs=1e-4)


@given(st.lists(st.sampled_from(SYMPTOMS + DRUGS) | st.text(max_size=4), min_size=1).map("".join).filter(str.strip))
def test_scores_fall_and_are_the_sum_of_their_segments(many, text):
    hits = many.similar(text).hits
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for hit in hits:
        assert 0 <= hit.score <= 1
        assert hit.score == pytest.approx(sum(hit.segments.values()), abs=1e-3)
        assert hit.shared and hit.shared.keys() <= hit.segments.keys()


def test_lay_wording_meets_the_clinical_term(few):
    hit = few.similar("拉肚子").hits[0]
    assert (hit.id, hit.answer, hit.shared["symptoms"][0]) == ("bowel", "先补液。", "腹泻")


def test_a_denial_meets_a_denial(few):
    assert ids(few.similar("咳嗽，没有发热"))[0] == "no-fever"
    assert ids(few.similar("咳嗽，发热"))[0] == "fever"


def test_symptoms_of_one_disease_meet(few):
    hit = few.similar("反酸").hits[0]
    assert hit.id == "reflux" and "胃食管反流病" in hit.shared["likely_diseases"]


def test_a_text_that_shares_nothing_finds_nothing(few):
    assert ids(few.similar("zzz")) == ids(few.similar("？")) == []


@pytest.mark.parametrize(
    ("text", "person"),
    [
        ("头疼（男，23岁）", ("男", 23, None)),
        ("我妈今年55岁，住在洛阳，头晕", ("女", 55, "华中")),
        ("宝宝8个月，用了云南白药", (None, 0.667, None)),
    ],
)
def test_the_patient_is_read_from_the_text(few, text, person):
    results = few.similar(text)
    assert (results.sex, results.age, results.region) == person


def test_given_fields_come_before_those_of_the_text(few):
    results = few.similar("头疼（男，23岁）", sex="F", age="6个月", region="广东省深圳市")
    assert (results.sex, results.age, results.region) == ("女", 0.5, "华南")


@pytest.mark.parametrize(
    ("place", "region"), [("海南", "华南"), ("海南州", "西北"), ("臺北", "港澳台"), ("华东", "华东")]
)
def test_places_map_to_regions(place, region):
    assert region_of(place) == region


@pytest.mark.parametrize(
    ("text", "region"),
    [
        ("男,40岁,西安", "西北"),
        ("四川人", "西南"),
        ("女,28,深圳,痛经", "华南"),
        ("我是东北的,腿疼", "东北"),
        ("湖南株洲,咳嗽", "华中"),
        ("怕日照,吃吉林人参", None),
        ("他是云南白药过敏", None),
    ],
)
def test_a_place_needs_a_cue_in_running_text(text, region):
    assert region_in(text) == region


def test_like_leaves_the_document_itself_out(few):
    results = few.similar(like="fever", limit=2)
    assert (ids(results), results.total, results.age) == (["no-fever", "cough"], 5, 4)


def test_a_search_condition_filters(few):
    results = few.similar("孩子咳嗽", where="咳嗽 -发热")
    assert (set(ids(results)), results.total) == ({"cough", "no-fever"}, 2)
    assert ids(few.similar("咳嗽", where="糖尿病")) == []


def test_a_title_counts(few):
    few.add("consultations", {"id": "titled", "title": "痛风怎么治", "text": "已经三年了"})
    assert "痛风" in few.similar("痛风").hits[0].shared["diseases"]


def test_a_records_diagnosis_counts_more_than_its_history(library):
    records = {"now": "既往史：胃溃疡。\n出院诊断：肺炎。", "past": "既往史：肺炎。\n出院诊断：胃溃疡。"}
    library.add("records", [{"id": name, "text": text} for name, text in reversed(records.items())])
    assert ids(library.similar("肺炎", "records")) == ["now", "past"]


def test_an_empty_collection_has_no_hits(few):
    assert few.similar("咳嗽", "records").total == 0
    few.similar("咳嗽")
    few.remove("consultations", [each["id"] for each in FEW])
    assert ids(few.similar("咳嗽")) == []


@pytest.mark.parametrize("model", ["default", "paper"])
def test_later_writes_score_as_in_a_fresh_build(library, tmp_path, model):
    documents = {each["id"]: each for each in made_up(400)}
    library.add("consultations", list(documents.values()))
    library.similar("头晕", model=model)
    later = [{"id": f"new{n}", "text": f"耳鸣，头晕{'，火锅' * n}"} for n in range(20)] + [
        {"id": "d0-3", "text": "耳鸣"}
    ]
    library.add("consultations", later)
    library.remove("consultations", ["d0-5", "d0-6"])
    documents = {key: each for key, each in documents.items() if key not in ("d0-5", "d0-6")}
    with yisou.open(tmp_path / "fresh") as fresh, yisou.open(library.path) as reopened:
        fresh.add("consultations", list((documents | {each["id"]: each for each in later}).values()))
        for text in ("耳鸣，头晕", "火锅，布洛芬，咳嗽", made_up(400)[5]["text"]):
            for limit in (10, 500):
                expected = fresh.similar(text, model=model, limit=limit)
                for each in (library, reopened):
                    found = each.similar(text, model=model, limit=limit)
                    assert found.total == expected.total == 418
                    scores = [hit.score for hit in expected.hits]
                    assert [hit.score for hit in found.hits] == pytest.approx(scores, abs=2e-4)
            assert set(ids(found)) == set(ids(expected))
    assert len(list((library.path / "cache").glob("similar-*/*.bin"))) == 2


@pytest.mark.parametrize("where", [None, "-皮疹"])
def test_pruning_keeps_the_best(library, monkeypatch, where):
    library.add("consultations", made_up(1500))
    monkeypatch.setattr(candidates, "CANDIDATES", 50)
    monkeypatch.setattr(candidates, "POSTINGS", 5000)
    recalled = []
    for query in made_up(20, seed=2):
        floor = library.similar(query["text"], where=where, exhaustive=True).hits[-1].score
        recalled += [hit.score >= floor for hit in library.similar(query["text"], where=where).hits]
    assert sum(recalled) >= 0.95 * 200


@pytest.mark.parametrize("where", ["女", "皮疹"])
def test_a_broad_filter_finds_what_exhaustive_scoring_does(library, where):
    library.add("consultations", made_up(1500))
    for text in ("头晕，布洛芬", "咳嗽，不是皮疹", "胸闷，加班"):
        found, expected = (library.similar(text, where=where, limit=1, exhaustive=each) for each in (False, True))
        assert found.hits and found == expected


def test_rows_that_a_common_terms_postings_leave_out_are_still_found(library, monkeypatch):
    for module in (building, scoring):
        monkeypatch.setattr(module, "FEWEST_POSTINGS", 4)
    monkeypatch.setattr(building, "POSTINGS_A_ROW", 0)
    monkeypatch.setattr(candidates, "CANDIDATES", 5)
    heavy = [{"id": f"heavy{number}", "text": "锅"} for number in range(4)]
    library.add("consultations", [*heavy, *made_up(200)])
    assert len(library.similar("锅", limit=5).hits) == 5
    assert len(library.similar("锅", limit=3, where="女").hits) == 3


def test_a_folder_that_cannot_take_the_vectors_still_answers(few, monkeypatch):
    def fill_the_disk(*_):
        raise OSError("no space left")

    monkeypatch.setattr(index, "write_matrix", fill_the_disk)
    assert ids(few.similar("拉肚子"))[0] == "bowel"
    assert not [*few.path.glob("cache/similar-*/*.bin"), *few.path.glob("cache/similar-*/*.tmp")]


def test_vectors_in_another_layout_are_replaced_unread(few, monkeypatch):
    with monkeypatch.context() as earlier, yisou.open(few.path) as other:
        earlier.setattr(index, "source_digest", lambda *_: "earlier")
        other.prepare_similar()
    (old,) = few.path.glob("cache/similar-*/*.bin")
    assert ids(few.similar("拉肚子"))[0] == "bowel"
    assert set(few.path.glob("cache/similar-*/*.bin")) - {old}


def test_a_damaged_cache_is_made_again(few):
    expected = few.similar("咳嗽")
    copy = few.path.with_name("copy")
    few.close()
    shutil.copytree(few.path, copy)
    (file,) = (copy / "cache").glob("similar-*/*.bin")
    file.write_bytes(file.read_bytes()[:2000])
    with yisou.open(copy) as reopened:
        assert reopened.similar("咳嗽") == expected


def test_threads_may_ask_while_another_writes(few):
    def work(number):
        few.add("consultations", {"id": f"t{number}", "text": f"耳鸣{number}天"})
        return f"t{number}" in ids(few.similar("耳鸣", limit=20))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


def test_one_more_dictionary_is_one_more_segment(few):
    few.add("consultations", {"id": "tea", "text": "天天喝龙井"})
    assert "tea" not in ids(few.similar("普洱"))
    (few.path / "drinks.txt").write_text("茶 龙井 普洱\n咖啡\n", encoding="gbk")
    (few.path / "segments.toml").write_text('[[default]]\nname = "drinks"\nfile = "drinks.txt"\nweight = 0.5\n')
    assert few.similar("普洱").hits[0].shared == {"drinks": ["茶"]}


@pytest.mark.parametrize(
    ("declared", "cause"),
    [("name = 'x'\nweight = 1", "needs the file"), ("name = 'x'\nweight = -1", "weight"), ("name =", "segments.toml")],
)
def test_a_wrong_segment_is_named(few, declared, cause):
    (few.path / "segments.toml").write_text(f"[[default]]\n{declared}\n")
    with pytest.raises(yisou.InputError, match=cause):
        few.similar("咳嗽")


def test_feedback_moves_a_hit(few):
    first, second = ids(few.similar("孩子咳嗽"))[:2]
    ratings = [(f"u{number}", *each) for number in range(8) for each in ((first, 1), (second, 5))]
    few.add_feedback("consultations", [{"user": u, "query": "孩子咳嗽", "id": i, "rating": r} for u, i, r in ratings])
    (hit,) = few.similar("孩子咳嗽", limit=1, user="u0").hits
    assert hit.id == second and hit.feedback > 0


def judged_by_drug():
    corpus = made_up(120)
    queries = [(f"{symptom}，{drug}", drug) for symptom in SYMPTOMS[:4] for drug in DRUGS]
    return [{"query": q, "id": d["id"], "grade": 1} for q, drug in queries for d in corpus if drug in d["text"]]


def test_tuning_learns_what_the_judge_cares_for(library, cli, jsonl):
    library.add("consultations", made_up(120))
    before, file = library.similar("头晕，布洛芬"), jsonl(judged_by_drug())
    assert not cli("tune", file, "--no-save", "--json").json[0]["saved"]
    assert library.similar("头晕，布洛芬") == before
    tuning = library.tune(file)
    assert tuning.saved and tuning.gain > 0.05 and tuning.weights["drugs"] > 3 * tuning.declared["drugs"]
    assert all("布洛芬" in hit.text for hit in library.similar("头晕，布洛芬").hits)
    assert cli("tune", "--reset").code == 0
    assert library.similar("头晕，布洛芬") == before


def test_qrels_give_what_rows_give(many, jsonl, tmp_path):
    rows = judged_by_drug()
    names = {text: f"q{number}" for number, text in enumerate(dict.fromkeys(row["query"] for row in rows))}
    (qrels := tmp_path / "judged.qrels").write_text("".join(f"{names[row['query']]} 0 {row['id']} 1\n" for row in rows))
    queries = jsonl([{"id": name, "text": text} for text, name in names.items()])
    assert many.tune(qrels, queries=queries, save=False) == many.tune(rows, save=False)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"query": "咳嗽", "id": "cough", "grade": 1}, "needs 10 queries"),
        ({"query": "咳嗽", "id": "gone", "grade": 1}, "judgement 1: the collection has no id"),
        ({"query": "咳嗽", "id": "cough", "grade": "good"}, "not a number"),
        ({"query": "咳嗽", "id": "cough"}, "no grade"),
    ],
)
def test_wrong_judgements_are_named(few, row, cause):
    with pytest.raises(yisou.InputError, match=cause):
        few.tune([row])


def test_near_duplicates_fold_in_the_display_only(few, cli):
    few.add("consultations", {"id": "again", "text": "腹泻两天,一天五六次!"})
    assert "Nearly the same: again" in cli("similar", "拉肚子").out
    assert [hit["id"] for hit in cli("similar", "拉肚子", "--json").json[0]["hits"][:2]] == ["bowel", "again"]


def test_texts_that_differ_by_a_denial_do_not_fold():
    text = "孩子从上个星期开始咳嗽，夜里比白天厉害，吃饭睡觉都还可以，"
    assert fold_duplicates([text + "发烧", text + "不发烧", text + "发烧了"]) == [[0, 2], [1]]


def test_a_file_of_queries_gets_a_line_each(few, cli, jsonl):
    lines = cli(
        "similar", "--json", "--queries", jsonl([{"id": "a", "text": "拉肚子"}, {"id": "b", "text": "皮疹"}])
    ).json
    assert [(line["id"], line["total"], line["hits"][0]["id"]) for line in lines] == [
        ("a", 6, "bowel"),
        ("b", 6, "skin"),
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--like", "gone"], "no id"),
        (["咳嗽", "--like", "cough"], "only one"),
        (["咳嗽", "--model", "best"], "no model"),
        (["咳嗽", "--region", "火星"], "not a province"),
        (["咳嗽", "--age", "old"], "not an age"),
        (["咳嗽", "--limit", "99999"], "limit"),
        (["咳" * 50_001], "longer"),
    ],
)
def test_bad_input_is_one_line(few, cli, words, cause):
    run = cli("similar", *words)
    assert run.code and cause in run.err and run.err.count("\n") == 1


def test_like_leaves_out_the_same_patients_other_records(library):
    patients = {"a1": "A", "a2": "A", "b1": "B"}
    library.add("records", [{"id": i, "patient": p, "date": "2024-05-01", "text": "咳嗽"} for i, p in patients.items()])
    for where in (None, "咳嗽"):
        results = library.similar(collection="records", like="a1", where=where)
        assert (ids(results), results.total, str(results.hits[0].date)) == (["b1"], 1, "2024-05-01")


def test_a_long_build_says_so_and_gives_the_same_vectors(library, many, monkeypatch, caplog):
    expected, reported = many.similar("头晕，布洛芬", limit=120), []
    for module in (models, vectors):
        monkeypatch.setattr(module, "batch_rows", lambda _: 12)
    library.add("consultations", made_up(120))
    library.prepare_similar(progress=lambda *each: reported.append(each))
    assert library.similar("头晕，布洛芬", limit=120) == expected
    assert reported == [(done, 120) for done in range(12, 121, 12)]
    assert caplog.text.count("Preparing 120 consultations") == 1


@pytest.mark.parametrize("compiled", [False, True])
def test_both_forms_of_the_loops_give_the_same_hits(library, monkeypatch, compiled):
    if compiled:
        pytest.importorskip("numba")
    else:
        monkeypatch.setattr(scoring, "fastest", lambda: loops.BY_ELEMENT)
    library.add("consultations", [*made_up(300), {"id": "no-terms", "text": "？"}])
    monkeypatch.setattr(candidates, "CANDIDATES", 30)
    texts = [each["text"] for each in made_up(10, seed=3)]
    expected = [library.similar(text, limit=3) for text in texts]
    monkeypatch.setattr(scoring, "ENTRIES_WORTH_COMPILING", 0)
    monkeypatch.setattr(scoring, "QUERIES_WORTH_COMPILING", 0)
    assert [library.similar(text, limit=3) for text in texts] == expected


def test_pruning_passes_over_removed_documents(library, monkeypatch):
    library.add("consultations", made_up(300))
    monkeypatch.setattr(candidates, "CANDIDATES", 30)
    first, *others = ids(library.similar("头晕，布洛芬", limit=3))
    library.remove("consultations", first)
    assert ids(library.similar("头晕，布洛芬", limit=2)) == others


def test_the_display_marks_a_poor_match(cli, jsonl):
    cli("add", "consultations", jsonl([FEW[0], {"id": "liver", "text": "体检查出脂肪肝，饮食要注意什么"}]))
    _, first, second = cli("similar", "宝宝拉肚子两天了").out.split("\n\n")
    assert "腹泻两天" in first
    assert "Poor match" not in first
    assert "Poor match" in second
    assert "None of these is a close match" in cli("similar", "反酸烧心").out
