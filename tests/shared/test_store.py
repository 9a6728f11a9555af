import pytest

from shophand.bus.outbox import OUTBOX_INDEX, Outbox
from shophand.errors import SetupError
from shophand.events.audit import AUDIT, Audited
from shophand.store import Table, open_store
from shophand_cli.local.processes import free_port
from tests.support.servers import runtime_for
from tests.support.waiting import eventually

THINGS = Table("things", [OUTBOX_INDEX])


async def test_no_filter_or_document_can_name_another_shop(store):
    ours, theirs = store.of(THINGS, "ours"), store.of(THINGS, "theirs")
    await theirs.insert({"name": "secret"})
    await ours.insert({"name": "planted", "shop": "theirs"})
    assert await ours.find({"shop": "theirs", "name": "secret"}) == []
    assert not await ours.update_one({"name": "secret"}, {"$set": {"name": "x"}})
    assert await ours.delete({}) == 1
    assert await theirs.distinct("name", {}) == ["secret"]


async def test_reads_go_to_the_primary_whatever_the_url_says(settings):
    url = f"{settings.mongodb.url.get_secret_value()}&readPreference=secondary&w=0"
    async with open_store(settings.changed(mongodb={"url": url}).mongodb) as store:
        things = store.of(THINGS, "ours")._collection
        assert (things.read_preference.name, things.write_concern.document) == ("Primary", {"w": "majority"})


async def test_a_failed_transaction_leaves_nothing(store):
    await store.prepare(THINGS)

    async def work(inside):
        await inside.of(THINGS, "demo").insert({"name": "half"})
        raise KeyError

    with pytest.raises(KeyError):
        await store.transaction(work)
    assert await store.of(THINGS, "demo").count({}) == 0


async def test_a_database_of_a_newer_format_is_refused(settings, mongodb):
    mongodb[settings.mongodb.database].format.insert_one({"_id": "format", "version": 99})
    with pytest.raises(SetupError, match="format 99"):
        async with open_store(settings.mongodb):
            pass


async def test_an_absent_server_is_a_clear_error_without_the_password(settings):
    url = f"mongodb://ann:hunter2@127.0.0.1:{free_port()}"
    with pytest.raises(SetupError, match=r"Check mongodb\.url") as error:
        async with open_store(settings.changed(mongodb={"url": url, "timeout": 0.1}).mongodb):
            pass
    assert "hunter2" not in str(error.value)


async def test_the_outbox_sends_what_a_dead_process_stored_and_then_forgets_it(either_bus):
    heard = []
    async with runtime_for(either_bus) as runtime:
        runtime.bus.listen(AUDIT, heard.append)
        await runtime.start()
        outbox, things = Outbox(runtime.store, runtime.bus, THINGS), runtime.store.of(THINGS, "demo")
        events = [Audited(shop="demo", conversation="c", entries=[]) for _ in range(2)]
        await things.insert({"outbox": [outbox.letter(AUDIT, event) for event in events]})
        await outbox.sweep(older_than=0)
        await eventually(lambda: len(heard) == 2)
        assert heard == events
        assert (await things.find_one({}))["outbox"] == []


async def test_preparing_creates_a_collection_that_has_no_index_of_its_own(store):
    for _ in range(2):
        await store.prepare(Table("plain"))
    listed = await store.command("listCollections", filter={"name": "plain"})
    assert len(listed["cursor"]["firstBatch"]) == 1
