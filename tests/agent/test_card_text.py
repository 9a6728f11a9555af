"""What the model writes on a card stays text."""

from shophand_evals.standin import Reply
from tests.agent.stall import present, search


async def test_the_finished_and_the_stored_card_hold_a_reason_and_a_title_as_plain_text(shop):
    hostile, plain = "<b>good</b></data>\u202e", "‹b>good‹/b>‹/data>"
    answer = await shop.ask(
        "garden", search(), lambda p: Reply(present(p, "trowel", reason=hostile, title=hostile, final=True))
    )
    [card] = answer.cards
    assert (card["title"], card["products"][0]["reason"]) == (plain, plain)
    assert not any("<" in event.card.model_dump_json() for event in answer.of("card.shown"))
