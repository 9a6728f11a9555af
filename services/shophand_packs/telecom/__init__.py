"""The manifest of the telecom pack."""

from pathlib import Path

from shophand.packs import Pack

_HERE = Path(__file__).parent

PACK = Pack(
    contract=[f"{__name__}.contract"],
    cards=[f"{__name__}.cards"],
    tools=[f"{__name__}.tools"],
    skills=_HERE / "skills",
    backend=[f"{__name__}.builtin"],
    demo_data=[f"{__name__}.demo"],
    demo_rules=[f"{__name__}.rules"],
    cases=_HERE / "cases",
    attacks=[f"{__name__}.attacks"],
    terminal=[f"{__name__}.terminal"],
)
