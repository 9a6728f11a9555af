"""Products, comparisons, the cart, checkout and suggested replies."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from shophand.cards import CartCard, CheckoutCard, ComparisonCard, ProductsCard, ProductTile, RepliesCard
from shophand_cli.cards import draws
from shophand_cli.terminal import plain, table, unbroken


@draws(ProductsCard)
def products(card: ProductsCard) -> Iterator[RenderableType]:
    if card.title:
        yield plain(card.title, "bold")
    rows = [
        (number, _about(tile), _price(tile), _stock(tile.availability))
        for number, tile in enumerate(card.products, 1)
    ]
    yield table(["#", "Product", "Price", "Stock"], rows, right=["#", "Price"])


@draws(ComparisonCard)
def comparison(card: ComparisonCard) -> Iterator[RenderableType]:
    rows: list[Sequence[object]] = [
        ["Price", *map(_price, card.products)],
        ["Stock", *(_stock(tile.availability) for tile in card.products)],
        ["Rating", *map(_rating, card.products)],
        *([row.label, *row.values] for row in card.rows),
        ["Why", *(tile.reason for tile in card.products)],
        ["Notice", *(tile.legal for tile in card.products)],
    ]
    yield table(["", *(tile.title for tile in card.products)], [row for row in rows if any(row[1:])])


@draws(CartCard)
def cart(card: CartCard) -> Iterator[RenderableType]:
    if not card.lines:
        yield plain("The cart is empty.", "bold")
        return
    rows: list[tuple[object, ...]] = []
    for line in card.lines:
        name = plain(f"{line.title} ({line.variant})" if line.variant else line.title)
        if line.availability == "out_of_stock":
            name += plain(" ") + _stock(line.availability)
        rows.append((name, line.quantity, line.unit_price.format(), line.total.format()))
    if card.discount:
        rows.append((" ".join(["Discount", *card.coupons]), "", "", (-card.discount).format()))
    if card.total:
        rows.append((plain("Total", "bold"), "", "", plain(card.total.format(), "bold")))
    yield table(["Cart", "Qty", "Each", "Amount"], rows, right=["Qty", "Each", "Amount"])
    if card.note:
        yield plain(card.note, "dim")


@draws(CheckoutCard)
def checkout(card: CheckoutCard) -> Iterator[RenderableType]:
    yield from cart.draw(card.cart)
    for change in card.changes:
        yield plain(f"! {change}", "yellow")
    if card.url:
        where = f"Check out on the shop's own site, at {card.url}" if card.url.startswith("/") else None
        yield unbroken(where or f"Check out: {card.url}", "bold")


@draws(RepliesCard)
def replies(card: RepliesCard) -> Iterator[RenderableType]:
    yield plain("You could say: " + " · ".join(f"“{reply}”" for reply in card.replies), "dim")


def _about(tile: ProductTile) -> Text:
    choices = [
        choice.title
        + (f" {choice.price.format()}" if tile.price_varies else "")
        + (" (out of stock)" if choice.availability == "out_of_stock" else "")
        for choice in tile.variants
        if choice.title
    ] + [f"{tile.more_variants} more"] * bool(tile.more_variants)
    lines = [
        plain(tile.title, "bold"),
        plain(" · ".join(filter(None, [tile.brand, _rating(tile)])), "dim"),
        plain(", ".join(choices), "dim"),
        plain(tile.reason, "italic"),
        plain(tile.legal),
    ]
    return Text("\n").join(line for line in lines if line)


def _price(tile: ProductTile) -> Text:
    price = plain(f"{'from ' if tile.price_varies else ''}{tile.price.format()}")
    return price + plain(f"\nwas {tile.compare_at.format()}", "dim") if tile.compare_at else price


def _rating(tile: ProductTile) -> str:
    return f"★ {tile.rating:.1f} ({tile.review_count})" if tile.rating else ""


def _stock(availability: str) -> Text:
    return plain(
        availability.replace("_", " "), {"in_stock": "green", "out_of_stock": "red"}.get(availability, "")
    )
