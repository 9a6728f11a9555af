"""A change's card speaks to whoever is looking at it, in their language."""

import re
from typing import get_args

from shophand.cards.changes import change_card
from shophand.changes.change import Status
from tests.approval.office import BOB, SAM, refund


async def test_a_shopper_is_addressed_as_one_and_every_status_has_its_russian(office):
    await office.stage(refund("a", 4), by=SAM)
    change = await office.stage(refund("a", 5), by=SAM)
    own, staffs = change_card(change, SAM), change_card(change, BOB)
    assert own.status_text == "Not applied. Waiting for your confirmation."
    assert staffs.status_text == "Not applied. Waiting for the shopper's confirmation."
    assert "field" in staffs.warnings[0] and "field" not in own.warnings[0]
    declined = await office.decide(change, "reject", by=SAM)
    assert change_card(declined, SAM).status_text.endswith("You declined it.")

    for status in get_args(Status):
        moved = change.model_copy(update={"status": status, "apply_at": change.expires_at})
        for viewer in (SAM, BOB):
            card = change_card(moved, viewer, locale="ru-RU")
            assert not re.search("[a-z]", " ".join([card.status_text, *card.warnings]))
