"""An approval UI on plain Kafka. It needs aiokafka and PyJWT, and nothing of ours.

APPROVAL_KEY=... python approval_ui.py 127.0.0.1:9092 --ui backoffice --approver maria
"""

import argparse
import asyncio
import hashlib
import json
import os
import uuid
from datetime import UTC, datetime

import jwt
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

DIGESTED = ("shop", "id", "kind", "title", "note", "reason", "customer", "request")
DIGESTED += ("impact", "exposure", "undoes")
DIGESTED_IN_LINE = ("target", "field", "label", "before", "after", "delta", "refund", "charge")


def digest_of(change):
    """Sign this, not the event's own `digest`: then an approval can only be for what was shown."""

    def only(names, values):
        return {name: values[name] for name in names if name in values}

    content = only(DIGESTED, change)
    content["asker"] = only(("id", "role", "seller"), change["asker"])
    content["lines"] = [only(DIGESTED_IN_LINE, line) for line in change["lines"]]
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()


def decision(change, verdict, given):
    claims = {
        "aud": "shophand.changes",
        "id": uuid.uuid4().hex,
        "at": datetime.now(UTC).isoformat(),
        "shop": change["shop"],
        "change": change["id"],
        "digest": digest_of(change),
        "verdict": verdict,
        "apply": True,
        # A real UI takes these from its own sign-in. Its key vouches for them.
        "by": {"id": given.approver, "role": "staff", "permissions": ["approve"]},
    }
    signed = jwt.encode(claims, os.environ["APPROVAL_KEY"], "HS256", {"kid": given.ui})
    return {"type": "change.decided", "shop": change["shop"], "change": change["id"], "signed": signed}


def show(change):
    print(f"{change['id']} {change['title']!r}, asked by {change['asker']['id']!r}: {change['reason']!r}")
    for line in change["lines"]:
        print(" ", [line.get(name) for name in ("label", "field", "before", "after", "refund", "charge")])


async def serve(given):
    topics = [f"{given.prefix}changes.{name}" for name in ("pending", "resolved")]
    # With no group it reads both topics from the start, and so rebuilds its inbox on every run.
    consumer = AIOKafkaConsumer(*topics, bootstrap_servers=given.servers, auto_offset_reset="earliest")
    latest, asked = {}, set()
    async with consumer, AIOKafkaProducer(bootstrap_servers=given.servers) as producer:
        while True:
            batches = await consumer.getmany(timeout_ms=500)
            for record in (record for records in batches.values() for record in records):
                change = json.loads(record.value)["change"]
                known = latest.get(change["id"], {"revision": -1})
                if change["shop"] == given.shop and change["revision"] > known["revision"]:
                    latest[change["id"]] = change
                    if change["id"] in asked:
                        print(f"{change['id']} is {change['status']}", flush=True)
            inbox = [c for c in latest.values() if c["status"] == "pending" and c["needs"]["approvers"]]
            change = next((change for change in inbox if change["id"] not in asked), None)
            if batches or change is None:
                continue
            asked.add(change["id"])
            show(change)
            answer = await asyncio.to_thread(input, "approve, reject or skip?\n")
            if answer in ("approve", "reject"):
                event = json.dumps(decision(change, answer, given)).encode()
                await producer.send_and_wait(f"{given.prefix}changes.decisions", event, change["id"].encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("servers")
    parser.add_argument("--ui", required=True, help="the name of APPROVAL_KEY in approval.keys")
    parser.add_argument("--approver", required=True)
    parser.add_argument("--prefix", default="shophand.")
    parser.add_argument("--shop", default="demo")
    asyncio.run(serve(parser.parse_args()))
