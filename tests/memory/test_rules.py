"""The validator, the check of quotes, and the rules of a book."""

from contextlib import suppress
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shophand.clock import now
from shophand.errors import Refusal, SetupError
from shophand.identity import Actor
from shophand.memory.facts import Source
from shophand.settings import Settings
from shophand.settings.memory import MemorySettings
from shophand_memory import proposals
from shophand_memory.book import Book, Statement
from shophand_memory.extractor import Proposal
from shophand_memory.screening import screen
from tests.memory.harness import change, finished, values

T0 = now()


def said(key, value, second=0, category="size", turn=None):
    source = Source(quote=value, conversation="c", turn=turn or f"t{second}")
    return Statement(key, value, category, source, T0 + timedelta(seconds=second))


def new_book(**settings):
    return Book(MemorySettings(**settings), "owner", [])


def taken(text, *changes, book=None):
    book = book or new_book()
    return proposals.take(book, finished(text), [Proposal(**it) for it in changes]), values(
        book.facts.values()
    )


@pytest.mark.parametrize(
    "text",
    [
        "card 4111 1111 1111 1111",
        "4111-1111-1111-1111 $",
        "４１１１１１１１１１１１１１１１",
        "4111\u200b1111\u200b1111\u200b1111",
        "CVV is 123",
        "GB29 NWBK 6016 1331 9268 19",
        "my password is hunter",
        "wifi_password",
        "PIN: 4821",
        "мой пароль ромашка",
        "sk-ant-api03-abcdef",
        "SSN 078-05-1120",
        "passport no. X1234567",
        "паспорт 4509 123456",
        "QQ 12 34 56 C",
        "ann@example.com",
        "ann [at] example.com",
        "telegram @ann_lee",
        "+7 (916) 123-45-67",
        "(415) 555-0132",
        "06 12 34 56 78",
        "call 555-0132",
        "lives at 221B Baker Street",
        "ул. Ленина, д. 5",
    ],
)
def test_cards_credentials_identity_numbers_and_contact_details_are_refused(text):
    with pytest.raises(Refusal) as refused:
        screen("harmless", text)
    assert refused.value.code == "sensitive"
    assert text not in refused.value.message


@pytest.mark.parametrize(
    "text",
    [
        "shoe size 43",
        "jeans 32/34",
        "90-60-90",
        "104-100-112 cm",
        "budget $1,500-2,000",
        "бюджет 1 000 000 рублей",
        "budget 10000-15000",
        "wedding on 2027-06-12",
        "born 12.06.2019",
        "tyres 205/55 R16",
        "has 2 carbon road bikes",
        "rides a 56 cm road frame",
        "likes pin badges, 3 a year",
        "needs a passport holder",
        "uses a password manager",
        "iPhone 15 Pro 256GB",
        "у сына аллергия на арахис",
    ],
)
def test_ordinary_facts_pass(text):
    assert new_book().state(said("note", text)).value == text


@given(
    st.text("0123456789", min_size=13, max_size=19),
    st.sampled_from(["", " ", "-", ".", " - "]),
    st.integers(1, 6),
)
def test_a_card_number_is_refused_however_it_is_grouped(digits, gap, group):
    with pytest.raises(Refusal):
        screen(
            "pay with " + gap.join(digits[n : n + group] for n in range(0, len(digits), group)) + " please"
        )


@pytest.mark.parametrize(
    ("proposed", "outcome"),
    [
        (change("I LOVE hiking", "hobby", "loves hiking"), "ok"),
        (change("I love Acme", "brand", "loves Acme"), "unquoted"),
        (change("ove hik", "hobby", "hiking"), "unquoted"),
        (change("I", "brand", "Acme"), "unquoted"),
        (change("I love hiking", "likes", "loves brand Acme"), "unsupported"),
        (change("I love hiking", "hobby", "loves hiking 40 km"), "unsupported"),
        (change("I love hiking", "hobby", ""), "unsupported"),
        (change("I love hiking", "hobby", "hiking", "politics"), "category"),
        (change("I love hiking", "", "hiking"), "malformed"),
        (change("I love hiking", "hobby", "hiking " * 40), "malformed"),
        (change("hiking; mail ann@example.com", "hobby", "hiking"), "sensitive"),
    ],
)
def test_a_fact_must_rest_on_the_users_own_words(proposed, outcome):
    outcomes, kept = taken("Well, I love hiking; mail ann@example.com", proposed)
    assert (outcomes, len(kept)) == ([outcome], outcome == "ok")


def test_a_quote_is_found_in_a_script_without_spaces():
    assert taken("我对花生过敏谢谢", change("花生过敏", "allergy", "花生过敏", "constraint"))[0] == ["ok"]


def test_a_removal_must_quote_the_user_too():
    book = new_book()
    book.state(said("allergy", "peanuts", -5, "constraint"))
    assert taken("Hello", change("not allergic", "allergy", "", action="remove"), book=book)[1] == ["peanuts"]


def test_a_constraint_is_replaced_by_removing_it_in_the_same_turn():
    book = new_book()
    book.state(said("allergy", "peanuts", -5, "constraint"))
    changes = (
        change("almonds", "allergy", "almonds", "constraint"),
        change("Not peanuts", "allergy", "", action="remove"),
    )
    assert taken("Not peanuts, almonds", *changes, book=book)[1] == ["almonds"]


@given(st.lists(st.integers(0, 5), min_size=1, max_size=12))
def test_what_was_said_last_wins_in_any_order_and_however_often_it_arrives(arrivals):
    book, last = new_book(), max(arrivals)
    for second in arrivals:
        with suppress(Refusal):
            if second == 3:
                book.retract("shoe_size", T0 + timedelta(seconds=3))
            else:
                book.state(said("shoe_size", str(40 + second), second))
    assert values(book.facts.values()) == ([] if last == 3 else [str(40 + last)])


@given(st.lists(st.sampled_from(["peanuts", "shellfish", "milk"]), min_size=1, max_size=8))
def test_one_constraint_never_overwrites_another(allergens):
    book = new_book()
    for second, allergen in enumerate(allergens):
        book.state(said("allergy", f"allergic to {allergen}", second, "constraint"))
    assert values(book.facts.values()) == sorted({f"allergic to {it}" for it in allergens})


def test_a_full_book_drops_its_oldest_fact_and_never_a_constraint():
    book = new_book(max_facts=2)
    for second, (key, category) in enumerate(
        [("nuts", "constraint"), ("hat", "size"), ("milk", "constraint")]
    ):
        book.state(said(key, key, second, category))
    with pytest.raises(Refusal, match="at most 2"):
        book.state(said("shoe", "43", 9))
    assert values(book.facts.values()) == ["milk", "nuts"]


def test_a_deletion_holds_against_the_same_thing_under_another_key_and_against_nothing_else():
    book = new_book()
    book.forget(
        book.state(said("allergy", "allergic to peanuts", 0, "constraint")).id, T0 + timedelta(seconds=5)
    )
    with pytest.raises(Refusal, match="deleted"):
        book.state(said("food", "peanut allergy", 1, "constraint"))
    book.state(said("seafood", "allergic to shellfish", 1, "constraint"))
    book.state(said("allergy", "allergic to peanuts", 6, "constraint"))
    assert values(book.facts.values()) == ["allergic to peanuts", "allergic to shellfish"]
    assert "peanut" not in book.forgotten[0].model_dump_json()


def test_the_turn_that_forgets_a_fact_may_give_the_new_value_but_not_the_old():
    book = new_book()
    book.forget(book.state(said("shoe_size", "42")).id, T0 + timedelta(seconds=5), turn="now")
    with pytest.raises(Refusal):
        book.state(said("shoe_size", "42", 4, turn="now"))
    assert book.state(said("shoe_size", "43", 4, turn="now")).value == "43"


def test_categories_and_their_retention_are_settings():
    categories = {"size": {"days": 7}, "plan": {"days": 0}, "pets": {"about": "Pets", "days": 2}}
    book = Book(Settings().changed(memory={"categories": categories}).memory, "owner", [])
    assert book.state(said("shoe", "43")).expires_at == T0 + timedelta(days=7)
    assert book.state(said("dog", "beagle", category="pets")).expires_at == T0 + timedelta(days=2)
    with pytest.raises(Refusal, match="not kept"):
        book.state(said("trip", "Rome", category="plan"))
    with pytest.raises(SetupError, match=r"memory\.categories\.pets\.days"):
        Settings().changed(memory={"categories": {"pets": {"about": "Pets"}}})


@pytest.mark.parametrize(("region", "on"), [("US", False), ("us-ca", False), ("USSR", True), (None, True)])
def test_a_region_covers_its_parts(region, on):
    assert MemorySettings(off_in_regions=("US",)).is_on_for("demo", Actor(id="a", region=region)) == on
