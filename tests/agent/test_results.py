import json

from hypothesis import given
from hypothesis import strategies as st

from shophand_agent.refs import Kind
from shophand_agent.results import Result, render

THING = Kind("t", "thing")


@given(st.lists(st.text(max_size=300), max_size=40), st.integers(200, 3000))
def test_an_oversized_result_drops_and_counts_whole_records_and_issues_no_ref_for_them(texts, limit):
    issued = []

    def issue(mention):
        issued.append(int(mention.ids[0]))
        return "t_aaaaa"

    records = [{"ref": THING(str(n)), "text": text} for n, text in enumerate(texts)]
    rendered = (
        render(Result({"things": records}), limit, issue).removeprefix("<data>").removesuffix("</data>")
    )
    data = json.loads(rendered)
    assert len(rendered) <= limit
    assert issued == list(range(len(data["things"])))
    assert len(issued) + data.get("things_omitted", 0) == len(texts)


def test_one_large_record_loses_its_inner_records_before_it_is_dropped():
    result = Result({"products": [{"title": "Sock", "variants": [{"size": n} for n in range(500)]}]})
    (product,) = json.loads(render(result, 1000, str)[6:-7])["products"]
    assert len(product["variants"]) + product["variants_omitted"] == 500
