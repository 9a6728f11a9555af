import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator
from typer.testing import CliRunner

from shophand.asyncapi import card_kinds, document
from shophand.events.topics import all_topics
from shophand.settings import Settings
from shophand_cli.main import app
from tests.support.node import npm_install

PAGE = (Path(__file__).parents[2] / "docs" / "events.md").read_text()
EXAMPLES = [json.loads(block) for block in re.findall(r"```json\n(.*?)```", PAGE, re.S)]
DOCUMENT = document(Settings())


def faults(event):
    payload = DOCUMENT["components"]["messages"][event["type"]]["payload"]
    return [error.message for error in Draft7Validator(DOCUMENT | payload).iter_errors(event)]


def test_every_topic_is_a_channel_under_the_prefix_with_all_its_events():
    channels = document(Settings().changed(kafka={"prefix": "acme."}))["channels"].values()
    listed = {channel["address"]: len(channel["messages"]) for channel in channels}
    assert listed == {f"acme.{topic.name}": len(topic.events) for topic in all_topics()}


def test_the_document_fits_asyncapis_own_schema():
    folder = Path(__file__).with_name("asyncapi")
    npm_install(folder)
    schema = json.loads((folder / "node_modules/@asyncapi/specs/schemas/3.0.0-without-$id.json").read_text())
    official = Draft7Validator(schema)
    assert [error.json_path for error in official.iter_errors(DOCUMENT)] == []
    assert not official.is_valid(DOCUMENT | {"operations": {"read": {"action": "consume"}}})


def test_every_reference_resolves_and_every_schema_is_draft_7():
    for reference in set(re.findall(r'"\$ref": "#/([^"]+)"', json.dumps(DOCUMENT))):
        target = DOCUMENT
        for step in reference.split("/"):
            target = target[step]
    for schema in DOCUMENT["components"]["schemas"].values():
        Draft7Validator.check_schema(schema)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["type"])
def test_the_examples_in_the_docs_fit_the_document_and_the_code(example):
    assert faults(example) == []
    [topic] = [t for t in all_topics() for e in t.events if e.model_fields["type"].default == example["type"]]
    assert topic.decode(json.dumps(example).encode()).shop == example["shop"]


def test_a_known_card_is_checked_against_its_schema_and_an_unknown_one_passes():
    def ending_with(card):
        return EXAMPLES[-1] | {"parts": [{"id": "a", "card": card}]}

    assert {"products", "comparison", "cart", "checkout", "replies"} <= set(card_kinds())
    assert faults(ending_with({"kind": "products"}))
    assert not faults(ending_with({"kind": "from_the_future"}))


def test_the_topics_in_the_docs_are_kept_for_as_long_as_they_say():
    rows = re.findall(r"^\| `([a-z.{}-]+)` \| ([a-z ]+) \| (\d+) (day|hour)", PAGE, re.M)
    topics = {topic.name: topic for topic in all_topics()}
    assert {name for name, *_ in rows} == topics.keys()
    for name, key, count, unit in rows:
        seconds = int(count) * {"day": 86400, "hour": 3600}[unit]
        assert (topics[name].keyed_by, topics[name].retention.total_seconds()) == (key, seconds)


def test_the_command_prints_the_same_document_as_yaml_and_json():
    printed = CliRunner().invoke(app, ["asyncapi"]).stdout
    assert yaml.safe_load(printed) == json.loads(CliRunner().invoke(app, ["asyncapi", "--json"]).stdout)
