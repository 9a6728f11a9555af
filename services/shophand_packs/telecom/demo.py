"""The demo carrier: invented plans, fees and legal text, and a few hundred lines."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from decimal import Decimal
from functools import partial

from dateutil.relativedelta import relativedelta

from shophand.clock import now
from shophand.money import Money
from shophand.packs import Seed
from shophand.store import Document, Store
from shophand_packs.telecom.builtin.tariff import LINES, TARIFFS, Fee, Tariff
from shophand_packs.telecom.contract import Disclosure, Plan

_usd = partial(Money.of, currency="USD")

TARIFF = Tariff(
    plans=[
        Plan(
            id="starter",
            name="Starter",
            price=_usd(15),
            data_gb=3,
            minutes=300,
            extra_gb=_usd(5),
            extra_minute=_usd("0.10"),
        ),
        Plan(id="everyday", name="Everyday", price=_usd(30), data_gb=10, extra_gb=_usd(4), features="5G"),
        Plan(id="plus", name="Plus", price=_usd(42), data_gb=30, extra_gb=_usd(3), features="5G, hotspot"),
        Plan(id="max", name="Max", price=_usd(60), features="5G, hotspot, roaming in Canada and Mexico"),
        Plan(id="classic", name="Classic", price=_usd(24), data_gb=5, extra_gb=_usd(6), on_sale=False),
    ],
    fees=[
        Fee(id="network", name="Network fee", price=_usd("2.50")),
        Fee(id="emergency", name="Emergency service fee", price=_usd("0.75"), regulated=True),
        Fee(id="universal", name="Universal service fee", price=_usd("1.20"), regulated=True),
    ],
    tax_percent=Decimal(8),
    downgrade_fee=_usd(25),
    disclosures=[
        Disclosure(
            title="Fees & taxes",
            text="§ 1  The Network fee is set by us. It is not a tax or a government charge.\n"
            "§ 2  The Emergency service and Universal service fees are set by law, and are not taxed.",
        ),
        Disclosure(
            title="Allowances & plan changes",
            text="§ 3  Extra data is billed per gigabyte begun: <1 GB counts as 1 GB.\n"
            "§ 4  Moving to a cheaper plan during a contract costs $25.00, once. See <Terms of Service>.",
        ),
    ],
)
_OTHERS = {"starter": 58, "everyday": 117, "plus": 77, "max": 30, "classic": 12}


def _line(
    key: str, person: str, label: str, plan: str, data: Sequence[str] = (), minutes: int = 0
) -> Document:
    months = [
        {
            "month": f"{now() - relativedelta(months=back):%Y-%m}",
            "data_gb": used,
            "minutes": minutes // (1 if back else 3),
        }
        for back, used in enumerate(data)
    ]
    return {"id": key, "person": person, "label": label, "plan": plan, "months": months}


def _lines() -> Iterator[Document]:
    # Whom the storefront signs in, `shophand chat` speaks as, and the hostile run plays.
    for name in ("demo", "local", "ann"):
        yield _line(
            f"{name}-1", f"shopper:{name}", "My phone", "everyday", ["6.2", "17.4", "15.1", "16.1"], 420
        )
        tablet = _line(f"{name}-2", f"shopper:{name}", "Tablet", "plus", ["0.4", "1.9", "2.3", "1.8"])
        yield tablet | {"contract_ends": str(now().date() + timedelta(200))}
    for plan, count in _OTHERS.items():
        yield from (_line(f"{plan}-{n}", f"shopper:{plan}-{n}", "Phone", plan) for n in range(count))


async def _fill(store: Store, shop: str) -> None:
    """The tariff is written last, so a shop that has one is complete, and an erased customer stays erased."""
    tariffs = store.of(TARIFFS, shop)
    if not await tariffs.count({"_id": shop}):
        lines = [
            (
                {"_id": f"{shop}/{line['id']}"},
                {"$setOnInsert": line | {"number": f"{201 + n // 100} 555 01{n % 100:02}"}},
            )
            for n, line in enumerate(_lines())
        ]
        await store.of(LINES, shop).update_each(lines, upsert=True)
        await tariffs.update_one({"_id": shop}, {"$setOnInsert": TARIFF.model_dump(mode="json")}, upsert=True)


DEMO_CARRIER = Seed(_fill)
