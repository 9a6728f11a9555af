import io
import json

from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from shophand_cli.talking.turn import server_sent
from shophand_cli.talking.view import View


def shown(*events):
    console = Console(file=io.StringIO(), width=100)
    with View(console, "t") as view:
        for event in events:
            view.take(event)
    return [line.strip() for line in console.file.getvalue().splitlines() if line.strip()]


def text(part, delta):
    return {"type": "TEXT_MESSAGE_CONTENT", "messageId": f"t/{part}", "delta": delta}


def card(part, reply, complete):
    content = {"card": {"kind": "replies", "replies": [reply]}, "complete": complete}
    return {"type": "ACTIVITY_SNAPSHOT", "messageId": f"t/{part}", "content": content}


def snapshot(**parts):
    messages = [
        {"id": "earlier/a", "content": "Old."},
        *({"id": f"t/{k}", "content": v} for k, v in parts.items()),
    ]
    return [{"type": "MESSAGES_SNAPSHOT", "messages": listed} for listed in ([], messages)]


def test_a_card_is_printed_once_when_complete_and_in_its_place():
    events = [text("a", "Look"), card("b", "dra", False), text("c", "Bye."), card("b", "done", True)]
    assert shown(*events) == ["Look", "You could say: “done”", "Bye."]


def test_a_snapshot_that_only_adds_repeats_nothing():
    assert shown(text("a", "One, "), *snapshot(a="One, two"), text("a", ", three")) == ["One, two, three"]


def test_retracted_text_is_marked_and_an_unfinished_card_is_never_printed():
    lines = shown(text("a", "Wrong"), card("b", "draft", False), *snapshot(), text("c", "Right"))
    assert (lines[0], "taken back" in lines[1], lines[2:]) == ("Wrong", True, ["Right"])


def test_an_escape_split_across_deltas_stays_text():
    assert shown(text("a", "\x1b"), text("a", "[2J[/"), text("a", "b]")) == ["[2J[/b]"]


@given(st.lists(st.text(), max_size=4), st.integers(1, 40))
async def test_events_are_read_whole_however_the_bytes_are_cut(texts, size):
    frames = [f"id: 1.{n}\ndata: {json.dumps({'t': t}, ensure_ascii=False)}\n\n" for n, t in enumerate(texts)]
    stream = (": ping\n\n".join(frames) + 'id: 9\ndata: {"cut').encode()

    async def chunks():
        for start in range(0, len(stream), size):
            yield stream[start : start + size]

    assert [event async for event in server_sent(chunks())] == [
        (f"1.{n}", {"t": t}) for n, t in enumerate(texts)
    ]


def test_a_command_or_a_link_stays_on_one_line_however_long():
    def whole(part, **card):
        content = {"card": card, "complete": True}
        return {"type": "ACTIVITY_SNAPSHOT", "messageId": f"t/{part}", "content": content}

    person, link = "shopper:" + "a" * 90, "https://shop.example/pay?" + "item=1&" * 20
    about = dict.fromkeys(("ref", "digest", "change_kind", "title", "status_text"), "x")
    about |= {"change": "chg_1", "revision": 0, "status": "pending", "lines": []}
    lines = shown(
        whole(1, kind="change", **about, viewer=person, actions=["confirm"]),
        whole(2, kind="checkout", cart={"lines": []}, url=link),
        whole(3, kind="checkout", cart={"lines": []}, url="/checkout"),
    )
    assert f"To confirm it: shophand changes confirm chg_1 --as {person}" in lines
    assert f"Check out: {link}" in lines
    assert "Check out on the shop's own site, at /checkout" in lines
