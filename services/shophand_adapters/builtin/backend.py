"""Puts the built-in shop together from its parts."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, ClassVar

from pydantic import ConfigDict, Field, ValidationError

from shophand.backend.contract import Backend, Capability
from shophand.errors import SetupError, explain
from shophand.packs import provided
from shophand.settings.section import Section
from shophand.settings.shops import DEFAULT_PACKS
from shophand.store import Store
from shophand_adapters.builtin.parts import Part, PerShop
from shophand_adapters.builtin.reindexing import keep_reindexing

Tables = dict[str, dict[str, Any]]


class _Options(Section):
    model_config = ConfigDict(extra="allow")

    __pydantic_extra__: Tables = Field(init=False)
    shops: dict[str, Tables] = Field(default_factory=dict)


class BuiltinShop(Backend):
    packs: ClassVar[Sequence[str]] = DEFAULT_PACKS

    @classmethod
    def of_packs(cls, packs: Sequence[str]) -> type["BuiltinShop"]:
        """The shop that is made of these packs' parts."""
        return type(cls.__name__, (cls,), {"packs": packs})

    @classmethod
    def capabilities(cls, options: Mapping[str, Any]) -> frozenset[str]:
        return frozenset(
            name for name, part in _parts(cls.packs).items() if name in options or not part.optional
        )

    @classmethod
    @asynccontextmanager
    async def open(cls, options: Mapping[str, Any], store: Store) -> AsyncIterator[Sequence[Capability]]:
        parts = _parts(cls.packs)
        for name in options.keys() - {"shops", *parts}:
            raise _bad_option(f"{name}: unknown key. The tables are {', '.join(parts)} and shops")
        try:
            given = _Options.model_validate(options)
        except ValidationError as error:
            raise _bad_option(explain(error)) from None
        for shop, tables in given.shops.items():
            for name in tables.keys() - parts.keys():
                raise _bad_option(f"shops.{shop}.{name}: unknown key")

        offered = []
        for name in sorted(cls.capabilities(options)):
            part, common = parts[name], options.get(name, {})
            shops = {
                shop: _checked(part, common | tables[name], f"shops.{shop}.{name}")
                for shop, tables in given.shops.items()
                if name in tables
            }
            await store.prepare(*part.tables)
            offered.append(part.build(store, PerShop(_checked(part, common, name), shops)))
        reindexing = asyncio.create_task(keep_reindexing(store))
        try:
            yield offered
        finally:
            reindexing.cancel()


def _parts(packs: Sequence[str]) -> dict[str, Part]:
    return {part.capability.capability: part for part in provided("backend", Part, packs)}


def _checked(part: Part, values: Mapping[str, Any], path: str) -> Section:
    try:
        return part.options.model_validate(values)
    except ValidationError as error:
        raise _bad_option(f"{path}: {explain(error)}") from None


def _bad_option(fault: str) -> SetupError:
    return SetupError(f"Bad option of the built-in shop: {fault}.")
