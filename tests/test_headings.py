import pytest

from yisou.documents.headings import fields_of


@pytest.mark.parametrize(
    ("kind", "heading", "field"),
    [
        ("feedback", "userId", "user"),
        ("feedback", "Doc-ID", "id"),
        ("feedback", " 停留時間（秒）", "dwell"),
        ("feedback", "dwell (ms)", None),
        ("judgements", "_id", "document"),
        ("judgements", "_score", "grade"),
    ],
)
def test_a_heading_is_known_however_it_is_written(kind, heading, field):
    assert fields_of(kind, (heading,)).get(heading) == field


def test_a_heading_written_as_listed_keeps_its_field_to_itself():
    assert fields_of("feedback", ("_id", "Doc ID", "userId", "user")) == {"Doc ID": "id", "user": "user"}


def test_of_two_headings_for_one_field_the_likelier_comes_first():
    assert list(fields_of("query_log", ("关键词", "时间", "Query"))) == ["Query", "关键词"]
