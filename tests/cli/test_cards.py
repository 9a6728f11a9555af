import io
import json
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from shophand_cli.cards import draw
from shophand_cli.terminal import json_line, table

HOSTILE = "[red]x[/nope] :smile: \x1b]0;title\x07\x1b[2J\x9b\u202e\r"


def drawn(card):
    console = Console(file=io.StringIO(), width=160)
    console.print(draw(card))
    return console.file.getvalue()


def dollars(amount):
    return {"amount": amount, "currency": "USD"}


def tile(title, **more):
    variant = {"ref": "v_1", "title": "Large", "price": dollars("9.50"), "availability": "out_of_stock"}
    return {"ref": "p_1", "title": title, "price": dollars("9.50"), "availability": "unknown"} | {
        "variants": [variant],
        **more,
    }


def every_kind(text):
    line = {"ref": "v_1", "title": text, "variant": text, "quantity": 2, "availability": "in_stock"}
    cart = {
        "kind": "cart",
        "lines": [line | {"unit_price": dollars("1"), "total": dollars("2")}],
        "note": text,
    }
    tiles = [tile(text, brand=text, reason=text, legal=text)]
    return [
        {"kind": "products", "title": text, "products": tiles},
        {"kind": "comparison", "products": tiles, "rows": [{"label": text, "values": [text]}]},
        cart,
        {"kind": "checkout", "cart": cart, "changes": [text]},
        {"kind": "replies", "replies": [text]},
        {"kind": text, text: text, "rows": [{text: text}]},
    ]


def test_outside_text_is_never_markup_or_an_escape():
    for card in every_kind(HOSTILE):
        shown = drawn(card)
        assert "[red]x[/nope] :smile:" in shown
        assert not set(shown) & set("\x1b\x07\x9b\u202e\r")


def test_products_are_numbered_in_order_with_price_stock_and_legal_text():
    shown = drawn({"kind": "products", "products": [tile("Spade"), tile("Hoe", legal="Age 18+")]})
    rows = [line.split() for line in shown.splitlines()]
    assert ["1", "Spade", "$9.50", "unknown"] in rows
    assert ["2", "Hoe", "$9.50", "unknown"] in rows
    assert "Large (out of stock)" in shown
    assert "Age 18+" in shown


def test_an_unknown_kind_is_shown_field_by_field():
    shown = drawn({"kind": "boat_trip", "fare": dollars("12.00"), "legs": [{"to": "Oslo", "cabin": False}]})
    assert " ".join(shown.replace("─", "").split()) == "Boat trip Fare: 12.00 USD Legs: To Cabin Oslo no"


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=10,
)


@settings(max_examples=60)
@given(st.sampled_from(["products", "cart", "new"]), st.dictionaries(st.text(max_size=8), values, max_size=4))
def test_a_card_of_any_shape_is_drawn_without_control_characters(kind, fields):
    shown = drawn(fields | {"kind": kind})
    assert {letter for letter in shown if unicodedata.category(letter) == "Cc"} == {"\n"}


def test_a_json_line_is_one_inert_line_that_reads_back_unchanged(capsys):
    json_line({"text": HOSTILE + "\u2028\nПривет"})
    [line] = capsys.readouterr().out.splitlines()
    assert line.isprintable()
    assert json.loads(line) == {"text": HOSTILE + "\u2028\nПривет"}


@given(
    st.lists(st.lists(st.text("aя漢1 \n\t", max_size=40), min_size=3, max_size=3), max_size=4),
    st.integers(30, 90),
)
def test_a_table_fits_its_terminal_and_keeps_every_character_and_each_id_whole(cells, width):
    rows = [[f"id-{n}-0123456", *row] for n, row in enumerate(cells)]
    console = Console(file=io.StringIO(), width=width)
    console.print(table(["Id", "A", "B", "C"], rows, right=["B"], ids=True), crop=False)
    lines = console.file.getvalue().splitlines()
    assert max(map(cell_len, lines)) <= width
    assert sorted("".join("".join(lines[2:]).split())) == sorted("".join("".join(map("".join, rows)).split()))
    assert [line.split()[0] for line in lines if line.startswith("id-")] == [row[0] for row in rows]
