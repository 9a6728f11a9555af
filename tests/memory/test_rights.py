"""A person's rights, through the gateway and the command."""

import asyncio
import json

from typer.testing import CliRunner

from shophand.identity import Actor
from shophand_cli.commands.memory import command
from shophand_evals.standin import Demo
from tests.memory.harness import BOB, fact, plant, values, whole_stack
from tests.support.processes import User, stand_in


async def test_a_person_views_corrects_deletes_opts_out_and_exports(settings, model):
    async with whole_stack(settings, model) as site:
        await site.say("I wear 42")
        await site.say("I am vegan")
        await site.say("I love tea", BOB, "bobs")
        vegan, shoe = (await site.call("GET", "/v1/memory"))["facts"]
        assert shoe["source"]["quote"] == "I wear 42"
        path = f"/v1/memory/facts/{shoe['id']}"

        assert (await site.call("PATCH", path, json={"value": " 43 "}))["value"] == "43"
        for value, refusal in [
            ("4111 1111 1111 1111", (409, "sensitive")),
            ("x" * 201, (422, "invalid_input")),
            ("\u200b", (422, "invalid_input")),
        ]:
            assert await site.refusal("PATCH", path, json={"value": value}) == refusal
        assert await site.refusal("PATCH", path, BOB, json={"value": "1"}) == (404, "not_found")
        assert await site.refusal("DELETE", path, BOB) == (404, "not_found")
        await site.call("DELETE", f"/v1/memory/facts/{vegan['id']}")

        out = await site.call("PUT", "/v1/memory/consent", json={"remember": False})
        assert (out["state"], values(out["facts"])) == ("opted_out", ["43"])
        export = await site.call("GET", "/v1/export")
        assert (export["opted_out"], values(export["facts"])) == (True, ["43"])
        [conversation] = export["conversations"]
        assert [turn["messages"][0]["content"] for turn in conversation["turns"]] == [
            "I wear 42",
            "I am vegan",
        ]

        guest = Actor(id="ann", guest=True)
        assert await site.call("GET", "/v1/memory", guest) == {"state": "guest", "facts": []}
        assert await site.refusal("PUT", "/v1/memory/consent", guest, json={"remember": True}) == (
            403,
            "forbidden",
        )
        assert await site.refusal("GET", "/v1/erasure") == (404, "not_found")


async def test_where_memory_is_off_what_is_left_can_be_exported_and_deleted_but_not_changed(settings, model):
    async with whole_stack(settings.changed(memory={"enabled": False}), model) as site:
        left = await plant(site.store, fact("drink", "tea"), fact("trip", "Rome", ago=99 * 86400))
        path = f"/v1/memory/facts/{left.id}"
        assert await site.call("GET", "/v1/memory") == {"state": "off", "facts": []}
        assert values((await site.call("GET", "/v1/export"))["facts"]) == ["tea"]
        assert await site.refusal("PATCH", path, json={"value": "coffee"}) == (409, "memory_off")
        await site.call("DELETE", path)
        assert (await site.call("GET", "/v1/export"))["facts"] == []


def test_an_embedded_ask_learns_before_it_exits(settings, mongodb, tmp_path):
    with stand_in(Demo()) as model:
        env = {
            "SHOPHAND_MONGODB__URL": settings.mongodb.url.get_secret_value(),
            "SHOPHAND_MONGODB__DATABASE": settings.mongodb.database,
            "SHOPHAND_MODEL__BASE_URL": model.url,
            "SHOPHAND_MODEL__API_KEY": "none",
        }
        with User(tmp_path, env=env) as user:
            user.run("ask", "I am allergic to peanuts")
            assert len([prompt for prompt in model.prompts if prompt.schema]) == 1
    assert mongodb[settings.mongodb.database].facts.distinct("value") == ["allergic to peanuts"]


async def test_the_command_lists_corrects_forgets_opts_out_exports_and_erases(settings, model, monkeypatch):
    # The command runs in a thread, which cannot take signals.
    monkeypatch.setattr("shophand_cli.commands.memory.run", asyncio.run)
    async with whole_stack(settings, model) as site:

        async def run(*words, status=0, typing=""):
            where = ["--url", site.url, "--token", site.token()]
            result = await asyncio.to_thread(CliRunner().invoke, command, [*words, *where], typing)
            assert result.exit_code == status, result.output
            return result.stdout

        tea = await plant(site.store, fact("drink", "[red]tea"), fact("diet", "vegan", ago=5))
        assert "[red]tea" in await run("list")
        assert await run("correct", tea.id, "coffee") == "drink: coffee\n"
        await run("forget", tea.id)
        assert "opted out" in await run("opt-out")
        assert await run("opt-in") == "Memory is on.\n"
        await run("erase", typing="n\n", status=1)
        assert values(json.loads(await run("export"))["facts"]) == ["vegan"]
        assert json.loads(await run("erase", "--yes", "--json"))["done"]
        assert "memory" in await run("erasure")
        assert await run("list", "--json") == ""
