"""The staff's delegate, and both delegates on the demo driver."""

from shophand.identity import Actor
from shophand_evals.standin import ByRound, Call, Demo, Reply
from tests.agent.test_delegation import REPORT, both
from tests.support.agent import BOSS, open_shop


async def test_both_delegates_answer_from_the_demo_shop_and_only_their_reports_come_back(settings, model):
    model.driver = Demo()
    async with open_shop(settings, model) as shop:
        answer = await shop.ask("Why did sales change?", actor=BOSS)
        main, *_, analyst, closing = model.prompts
        rows = [result.data["rows"][0] for result in analyst.history if result.data.get("rows")]
        assert len(rows) == 3
        assert all(f"{row['name']}, {row['revenue']}" in answer.text for row in rows)
        assert [result.name for result in closing.results if not result.synthetic] == ["analyse_sales"]
        assert len(str(closing.messages)) - len(str(main.messages)) < 1000
        assert "Adding up sales" in [event.text for event in answer.of("progress.made")]

        researched = await shop.ask("Summarise the reviews of the garden hose", conversation="c2")
        assert researched.text.startswith("I read ")
        assert "2/5 “Less than my old one" in researched.text


async def test_the_analyst_stages_nothing_and_sees_no_more_than_its_asker_may(settings, model):
    reach = Reply(
        Call("get_sales", {"metrics": ["margin"]}),
        Call("get_stock", {}),
        Call("stage_price_change", {}),
        Call("get_sales", {}),
    )
    ask = Reply(Call("analyse_sales", {"question": "Why?"}))
    model.driver = both(ByRound(ask, "Done."), ByRound(reach, REPORT))
    async with open_shop(settings, model) as shop:
        await shop.ask("why?", actor=Actor(id="clerk", role="staff", permissions=("sales",)))
        refusals = [result.data.get("refused") for result in model.prompts[2].results]
        assert refusals == ["forbidden", "forbidden", "unknown_tool", None]
        await shop.ask("why?", actor=Actor(id="temp", role="staff"), conversation="c2")
        assert shop.result("analyse_sales").data["refused"] == "forbidden"
