"""The one extension point. A pack is a package in the `shophand.packs` entry point group with a `PACK`.

A manifest names modules and imports none, so that each process loads only the part that it needs.
"""

import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from shophand.backend.contract import Capability
from shophand.discovery import declared_by, located, modules_in
from shophand.errors import SetupError
from shophand.identity import Role

if TYPE_CHECKING:
    from shophand.settings import Settings
    from shophand.store import Store

ENTRY_POINTS = "shophand.packs"

T = TypeVar("T")
Modules = Sequence[str]
"""Names of modules. That of a package stands for its own modules too."""
Piece = Literal[
    "contract", "cards", "tools", "backend", "layers", "demo_data", "demo_rules", "attacks", "terminal"
]


@dataclass(frozen=True, kw_only=True)
class Pack:
    contract: Modules = ()
    """Each `Capability`, and each `Kind` of change with its limits. Every process loads these."""
    cards: Modules = ()
    """Subclasses of `Card`."""
    tools: Modules = ()
    """Each `Toolkit`."""
    openings: Mapping[Role, Path] = field(default_factory=dict)
    """Markdown in place of the neutral start of a system prompt. The shop's first pack with one gives it."""
    skills: Path | None = None
    """A folder of skills."""
    backend: Modules = ()
    """Each `Part` of the built-in shop, and a `Forgetting` if they keep anything personal."""
    layers: Modules = ()
    """Each `Layer`: a direct write with its own limits, over any backend."""
    demo_data: Modules = ()
    """Each `Seed`."""
    demo_rules: Modules = ()
    """Each `Rule` of the demo driver."""
    cases: Path | None = None
    """A folder of eval cases."""
    attacks: Modules = ()
    """What the hostile driver tries beside its own attacks."""
    terminal: Modules = ()
    """Each `Drawing` of a card."""
    browser: Path | None = None
    """A script that draws the pack's cards in the widget and the console."""


@dataclass(frozen=True)
class Seed:
    """Fills the built-in shop of this name for a demo. It runs on every start, so it must be idempotent."""

    load: Callable[["Store", str], Awaitable[None]]


@dataclass(frozen=True)
class Forgetting:
    """Erases what the built-in parts hold of a person, given a shop and `Actor.person`. It may run twice."""

    erase: Callable[["Store", str, str], Awaitable[None]]


@cache
def _manifests() -> Mapping[str, Pack | SetupError]:
    """By name: each installed pack, or why it cannot be loaded."""
    found: dict[str, Pack | SetupError] = {}
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name):
        try:
            pack = entry.load().PACK
            if not isinstance(pack, Pack):
                raise TypeError(f"{entry.value} must hold `PACK = Pack(...)`")
        except Exception as error:
            pack = _unloadable(entry.name, error)
        if found.setdefault(entry.name, pack) is not pack:
            # Not one pack's fault: nobody can tell which of the two a shop means.
            raise SetupError(f"Two installed packs are named {entry.name}. Remove one.")
    return found


def installed() -> Mapping[str, Pack]:
    """By name, without those whose manifest cannot be loaded."""
    return {name: pack for name, pack in _manifests().items() if isinstance(pack, Pack)}


def pack_named(name: str) -> Pack:
    """Raises `SetupError`."""
    if (pack := _manifests().get(name)) is None:
        raise SetupError(
            f"There is no pack {name[:60]!r}. The installed packs are {', '.join(_manifests())}."
        )
    if isinstance(pack, SetupError):
        raise pack
    for path in filter(None, (pack.skills, pack.cases, pack.browser, *pack.openings.values())):
        if not path.exists():
            raise _unloadable(name, FileNotFoundError(path))
    return pack


def in_use(settings: "Settings") -> list[str]:
    """The packs that some shop lists."""
    return list(dict.fromkeys(name for shop in settings.shops.values() for name in shop.packs))


def require(settings: "Settings") -> None:
    """Raises `SetupError` if a shop lists a pack whose rules cannot be loaded. Every process starts with it."""
    for name in in_use(settings):
        _loaded(name, "contract")
        _loaded(name, "layers")


def provided(piece: Piece, kind: type[T], packs: Iterable[str] | None = None, *, core: str = "") -> list[T]:
    """The instances of `kind` in one piece of these packs. Raises `SetupError` if one is broken.

    Without `packs` it looks in all that are installed, and passes over a broken one with a warning.
    `core` is a package of Shophand's own: those of its modules that no pack names count for every shop.
    """
    modules = [name for name in modules_in(core) if not _is_claimed(name, piece)] if core else []
    for name in _manifests() if packs is None else packs:
        try:
            modules += _loaded(name, piece)
        except SetupError as error:
            if packs is not None:
                raise
            _warn_once(str(error))
    # By name, so that the order in which a shop lists its packs does not change its tools or their cache.
    return declared_by(sorted(modules), kind)


def withheld(packs: Sequence[str]) -> frozenset[str]:
    """The capabilities that only other packs declare. A shop with these packs is never routed to them."""
    return _capabilities(None) - _capabilities(packs)


def _capabilities(packs: Iterable[str] | None) -> frozenset[str]:
    classes = provided("contract", type, packs, core="shophand.backend")
    return frozenset(it.capability for it in classes if issubclass(it, Capability) and it is not Capability)


def _loaded(name: str, piece: Piece) -> list[str]:
    """Imports one piece of a pack, and names its modules."""
    tops = getattr(pack_named(name), piece)
    try:
        modules = [module for top in tops for module in (top, *modules_in(top))]
        for module in modules:
            import_module(module)
    except Exception as error:
        raise _unloadable(name, error) from error
    return modules


def _is_claimed(module: str, piece: Piece) -> bool:
    names = {module, module.rpartition(".")[0]}
    return any(names.intersection(getattr(pack, piece)) for pack in installed().values())


def _unloadable(name: str, error: Exception) -> SetupError:
    return SetupError(f"Pack {name} cannot be loaded: {located(error)}. Repair it or uninstall it.")


@cache
def _warn_once(fault: str) -> None:
    logging.getLogger(__name__).warning("%s Going on without it.", fault)
