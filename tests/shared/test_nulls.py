from shophand.backend.contract import OPERATIONS
from shophand.events.topics import all_topics
from shophand.packs import provided


def test_no_field_that_crosses_the_bus_is_both_required_and_nullable():
    """The bus leaves nulls out, so a reader would find such a field missing."""
    provided("contract", type, core="shophand.backend")
    models = {it.output for it in OPERATIONS.values()} | {it for topic in all_topics() for it in topic.events}
    schemas = [model.model_json_schema() for model in models]
    tables = [table for schema in schemas for table in (schema, *schema.get("$defs", {}).values())]
    assert "Matches" in {table.get("title") for table in tables}
    lost = {
        f"{table['title']}.{name}"
        for table in tables
        for name in table.get("required", ())
        if {"type": "null"} in table["properties"][name].get("anyOf", ())
    }
    assert lost == set()
