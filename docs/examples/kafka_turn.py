"""Send a shopper's message straight to Kafka and print the answer. It needs aiokafka and nothing of ours.

python kafka_turn.py 127.0.0.1:9092 "gardening gloves"
"""

import argparse
import asyncio
import json
import sys
import uuid

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer


async def run_turn(servers, prefix, turn):
    """Publish a turn, and return the `turn.ended` event that answers it."""
    key = turn["conversation"].encode()
    # With no group, a consumer reads every partition and commits nothing.
    consumer = AIOKafkaConsumer(f"{prefix}conversation.events", bootstrap_servers=servers)
    async with consumer, AIOKafkaProducer(bootstrap_servers=servers, enable_idempotence=True) as producer:
        await consumer.seek_to_end()  # Before publishing, or a quick answer is missed.
        await producer.send_and_wait(f"{prefix}conversation.turns", json.dumps(turn).encode(), key=key)
        while True:
            record = await consumer.getone()
            if record.key != key:
                continue
            event = json.loads(record.value)
            if (event["shop"], event["turn"]) != (turn["shop"], turn["id"]):
                continue
            if event["type"] == "progress.made":
                print(printable(event["text"]), file=sys.stderr)
            elif event["type"] == "turn.ended":
                return event


def printable(text):
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def show(part):
    if "text" in part:
        print(printable(part["text"]))
    elif part["card"]["kind"] == "products":
        for product in part["card"]["products"]:
            price = product["price"]
            print(f"- {printable(product['title'])}: {price['amount']} {price['currency']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("servers")
    parser.add_argument("text")
    parser.add_argument("--prefix", default="shophand.")
    parser.add_argument("--shop", default="demo")
    parser.add_argument("--shopper", default="42")
    parser.add_argument("--conversation", default=uuid.uuid4().hex)
    given = parser.parse_args()
    turn = {
        "type": "message.sent",
        "id": uuid.uuid4().hex,
        "shop": given.shop,
        "conversation": given.conversation,
        "actor": {"id": given.shopper, "role": "shopper"},
        "text": given.text,
    }
    ended = asyncio.run(asyncio.wait_for(run_turn(given.servers, given.prefix, turn), timeout=150))
    for part in ended["parts"]:
        show(part)
    if ended["outcome"] != "answered":
        sys.exit(ended.get("message", ended["outcome"]))


if __name__ == "__main__":
    main()
