"""A shopper's orders."""

from collections.abc import Iterator

from rich.console import RenderableType

from shophand.backend.orders import Shipment
from shophand.cards.orders import OrderCardLine, OrdersCard, OrderTile
from shophand_cli.cards import draws
from shophand_cli.terminal import plain, table


@draws(OrdersCard)
def orders(card: OrdersCard) -> Iterator[RenderableType]:
    for position, tile in enumerate(card.orders):
        if position:
            yield plain("")
        yield from _order(tile)


def _order(tile: OrderTile) -> Iterator[RenderableType]:
    placed = f" · placed {tile.placed}" if tile.placed else ""
    yield plain(f"Order {tile.number}: {tile.status_text}", "bold") + plain(placed, "dim")
    for shipment in tile.shipments:
        yield plain(_tracking(shipment))
    rows: list[tuple[object, ...]] = [
        (f"{x.title} ({x.variant})" if x.variant else x.title, x.quantity, x.paid.format(), _today(x))
        for x in tile.lines
    ]
    if tile.more_lines:
        rows.append((plain(f"{tile.more_lines:,} more", "dim"), "", "", ""))
    yield table(["Item", "Qty", "Paid each", "Today"], rows, right=["Qty", "Paid each"])
    facts = {
        "Total": tile.total.format(),
        "Paid": ", ".join(f"{paid.amount.format()} with {paid.label}" for paid in tile.paid),
        "Address": tile.address,
        "Return by": tile.return_by,
        "You can": ", ".join(action.replace("_", " ") for action in tile.actions),
    }
    yield from (plain(f"{label}: {value}", "dim") for label, value in facts.items() if value)
    if tile.note:
        yield plain(tile.note)


def _tracking(shipment: Shipment) -> str:
    expected = f"expected {shipment.expected}" if shipment.expected else None
    when = f"delivered {shipment.delivered}" if shipment.delivered else expected
    return " · ".join(filter(None, [shipment.carrier, shipment.tracking_number, when, shipment.tracking_url]))


def _today(line: OrderCardLine) -> str:
    return f"{line.today.price.format()}, {line.today.availability.replace('_', ' ')}" if line.today else ""
