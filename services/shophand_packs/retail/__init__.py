"""The manifest of the retail pack: a catalog, a cart and orders, with the back office behind them."""

from importlib.resources import files
from pathlib import Path

from shophand.packs import Pack

_ROOT = Path(__file__).parents[2]
_PROMPTS = Path(str(files("shophand_agent"))) / "prompts"


def _modules(package: str, names: str) -> tuple[str, ...]:
    return tuple(f"{package}.{name}" for name in names.split())


PACK = Pack(
    contract=(
        *_modules("shophand.backend", "analytics campaigns cart catalog customer listings orders policies"),
        *_modules("shophand.backend", "promotions staff_changes"),
        *_modules("shophand.changes.kinds", "orders staff"),
    ),
    cards=("shophand.cards.orders",),
    tools=_modules(
        "shophand_agent.toolkits",
        "cart catalog customer merchant offers order_changes orders policies products research",
    ),
    openings={"shopper": _PROMPTS / "shopper.md", "staff": _PROMPTS / "staff.md"},
    # In a checkout, `skills/` itself, so that an edit is live; else the copy in the wheel.
    skills=_ROOT.parent / "skills" if _ROOT.name == "services" else _ROOT / "shophand_skills",
    backend=("shophand_adapters.builtin.parts",),
    layers=("shophand_adapters.writes",),
    demo_data=("shophand_packs.retail.demo",),
    demo_rules=_modules(
        "shophand_evals.standin.demo", "adding cart merchant offers orders products search terms"
    ),
    terminal=("shophand_cli.cards.orders",),
)
