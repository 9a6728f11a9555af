"""Cards that the model chooses to show. It picks and explains; every fact is read from the shop again."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from shophand.backend.catalog import Product
from shophand.cards import Card, ComparisonCard, ComparisonRow, ProductsCard, ProductTile, RepliesCard
from shophand.errors import Refusal
from shophand.fencing import clean
from shophand_agent.context import ToolContext
from shophand_agent.refs import Ref
from shophand_agent.results import Result
from shophand_agent.toolkits.products import PRODUCT, ProductRef, offer, read_products, standing, tile
from shophand_agent.tools import EVERYONE, SHOPPER, Args, Presentation, Toolkit, tool

MAX_PRODUCTS = 12
_MAX_ROWS = 12
_COLUMNS = {"carousel": MAX_PRODUCTS, "grid": 2, "list": 1}

Shown = list[tuple[Ref, Product, str | None]]


class Pick(Args):
    ref: ProductRef
    reason: str | None = None
    """Why it suits this person, in a dozen words. No prices."""


class PresentProducts(Presentation):
    title: str | None = None
    """Only to tell several rows apart"""
    layout: Literal["carousel", "grid", "list"] = "carousel"
    products: list[Pick] = Field(min_length=1, max_length=MAX_PRODUCTS)


class PresentComparison(Presentation):
    products: list[Pick] = Field(min_length=2, max_length=4)


class SuggestReplies(Presentation):
    replies: list[Annotated[str, Field(min_length=1)]] = Field(min_length=1, max_length=4)


async def _read(turn: ToolContext, picks: Sequence[tuple[Ref, str | None]]) -> Shown:
    products = await read_products(turn, [ref.id for ref, _ in picks])
    once = {ref.id: (ref, products[ref.id], reason) for ref, reason in picks if ref.id in products}
    return list(once.values())


def _products_card(turn: ToolContext, shown: Shown, title: Any, layout: Any) -> ProductsCard:
    return ProductsCard(
        title=clean(title, 80) if isinstance(title, str) else None,
        layout=layout if isinstance(layout, str) and layout in _COLUMNS else "carousel",
        products=[_tile(turn, product, reason) for _, product, reason in shown],
    )


def _tile(turn: ToolContext, product: Product, reason: str | None) -> ProductTile:
    """A card is drawn again each time that it grows, and most of its tiles stay as they were."""
    drawn: dict[tuple[str, str | None], ProductTile] = turn.memo.setdefault(ProductTile, {})
    if (product.id, reason) not in drawn:
        drawn[product.id, reason] = tile(turn, product, reason)
    return drawn[product.id, reason]


async def _draft_products(turn: ToolContext, fields: dict[str, Any]) -> Card | None:
    written = fields.get("products")
    picks = [
        (ref, pick["reason"] if isinstance(pick.get("reason"), str) else None)
        for pick in (written[:MAX_PRODUCTS] if isinstance(written, list) else ())
        if isinstance(pick, dict) and (ref := turn.refs.resolve(str(pick.get("ref")), PRODUCT))
    ]
    if picks and picks[-1][0].id not in turn.memo.get(PRODUCT, ()):
        # The next picks are likely to be its neighbours, and one call to the shop is cheaper than four.
        await read_products(turn, [*(ref.id for ref, _ in picks), *turn.refs.following(picks[-1][0], 5)])
    shown = await _read(turn, picks)
    return _products_card(turn, shown, fields.get("title"), fields.get("layout")) if shown else None


def _on_screen(turn: ToolContext, picks: Sequence[Pick], shown: Shown, card: Card, layout: str) -> Result:
    """Tells the model what is where, and what differs from what it knew when it wrote."""
    if not shown:
        raise Refusal("gone", "The shop no longer sells any of these. Search again.")
    places = []
    for position, (ref, product, _) in enumerate(shown):
        row, column = divmod(position, _COLUMNS[layout])
        grid = {"row": row + 1, "column": column + 1} if layout == "grid" else {}
        was = turn.seen(ref)
        changed = {"changed_from": was} if was not in (None, standing(product)) else {}
        places.append({"position": position + 1, **grid, **offer(product), **changed})
    gone = sorted({pick.ref.text for pick in picks} - {ref.text for ref, _, _ in shown})
    settled = not gone and not any("changed_from" in place for place in places)
    note = (
        None if settled else "The card shows today's facts, which differ from what you saw. Say what changed."
    )
    data = {"layout": layout, "shown": places, "no_longer_sold": gone or None}
    return Result(data, note, card, settled=settled)


@tool(roles=SHOPPER, needs=("catalog",), draft=_draft_products)
async def present_products(turn: ToolContext, args: PresentProducts) -> Result:
    """Show product cards, best fit first. The shop fills in picture, price, stock and variants.

    Each call is one row; make several calls for several groups.
    """
    shown = await _read(turn, [(pick.ref, pick.reason) for pick in args.products])
    card = _products_card(turn, shown, args.title, args.layout)
    return _on_screen(turn, args.products, shown, card, args.layout)


@tool(roles=SHOPPER, needs=("catalog",))
async def present_comparison(turn: ToolContext, args: PresentComparison) -> Result:
    """Show two to four products side by side. The shop fills in the table from their attributes."""
    shown = await _read(turn, [(pick.ref, pick.reason) for pick in args.products])
    labels = dict.fromkeys(label for _, product, _ in shown for label in product.attributes)
    rows = [
        ComparisonRow(
            label=clean(label, 60),
            values=[clean(p.attributes[label], 160) if label in p.attributes else None for _, p, _ in shown],
        )
        for label in labels
    ]
    rows.sort(key=lambda row: row.values.count(None))
    card = ComparisonCard(products=[tile(turn, p, reason) for _, p, reason in shown], rows=rows[:_MAX_ROWS])
    return _on_screen(turn, args.products, shown, card, "carousel")


@tool(roles=EVERYONE)
async def suggest_replies(turn: ToolContext, args: SuggestReplies) -> Result:
    """Offer short replies to tap, in the person's own voice, such as the possible answers to your question."""
    return Result(note="Shown.", card=RepliesCard(replies=[clean(reply, 80) for reply in args.replies]))


PRESENTATION = Toolkit([present_products, present_comparison, suggest_replies])
