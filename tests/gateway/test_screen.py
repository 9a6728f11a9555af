"""Whatever happens to events and connections, a client shows only what the agent said."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from shophand.bus.message import Message
from shophand.events.conversation import Part, PartsRetracted, TextStreamed, TurnEnded, TurnStarted
from shophand.settings.gateway import GatewaySettings
from shophand_gateway.streaming.answer import NO_CURSOR, Answer
from shophand_gateway.streaming.hub import Hub
from shophand_gateway.streaming.screen import Screen, frames
from shophand_gateway.transcript import reply
from tests.gateway.harness import Reader

TURN = {"shop": "demo", "conversation": "c", "turn": "t", "person": "p", "step": 0, "attempt": 0}


def played(moves):
    """The agent's events, and every text that a part ever truly had."""
    events, truths, parts = [TurnStarted(**TURN)], {""}, {}
    epoch = seq = part = 0

    def listed():
        return [Part(id=name, text=text) for name, text in parts.items()]

    for n, move in enumerate(moves):
        seq += 1
        if move == "say":
            parts[str(part)] = parts.get(str(part), "") + f"w{n} "
            truths.add(parts[str(part)])
            events.append(TextStreamed(**TURN, epoch=epoch, seq=seq, part=str(part), text=f"w{n} "))
            continue
        if move == "next":
            part, seq = part + 1, seq - 1
            continue
        parts.pop(str(part), None)
        if move == "retract":
            events.append(PartsRetracted(**TURN, epoch=epoch, seq=seq, parts=[str(part)]))
        else:
            epoch, seq = epoch + 1, 0
            events.append(TurnStarted(**TURN, epoch=epoch, parts=listed()))
    ended = TurnEnded(**TURN, epoch=epoch, seq=seq + 1, outcome="answered", parts=listed())
    return events, ended, truths


def connect(heard, cursor):
    answer = Answer("t")
    screen = Screen(answer, blank=cursor is None)
    for event in heard:
        answer.take(event)
        if cursor == answer.cursor != NO_CURSOR:
            screen.assume_current()
    return answer, screen


def written(answer, screen):
    events = screen.snapshot(reply("t", answer.parts)) if screen.needs_snapshot() else screen.additions()
    return frames(events, answer.cursor).split(b"\n\n")[:-1]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(["say"] * 4 + ["next", "retract", "takeover"]), min_size=5, max_size=25),
    st.lists(st.sampled_from(["read"] * 4 + ["lag", "lose", "repeat", "move", 0, 1, 2, 3]), min_size=26),
)
@example(["say", "next", "say", "say"], ["read", "lag", 2, "read", "read"])
def test_a_client_never_shows_a_wrong_or_repeated_text(moves, fates):
    """A number cuts the connection after that many frames; `move` goes to a process that missed nothing."""
    events, ended, truths = played(moves)
    reader, heard = Reader(), []
    answer, screen = connect(heard, None)
    for n, (event, fate) in enumerate(zip(events, fates, strict=False)):
        for arrived in {"lose": [], "repeat": [event, events[n // 2], event]}.get(fate, [event]):
            heard.append(arrived)
            answer.take(arrived)
        if fate == "move":
            heard = events[: n + 1]
        elif fate != "lag":
            for frame in written(answer, screen)[: fate if isinstance(fate, int) else None]:
                reader.take(frame)
                assert set(reader.shown) <= truths
        if fate == "move" or isinstance(fate, int):
            answer, screen = connect(heard, reader.cursor)
    answer.take(ended)
    for frame in written(answer, screen):
        reader.take(frame)
    assert list(reader.messages.items()) == [(f"t/{part.id}", part.text) for part in ended.parts]


def test_the_buffer_drops_the_oldest_past_its_size_or_age_and_skips_what_it_cannot_read():
    time = 0
    hub = Hub(GatewaySettings(buffer_bytes=5000), keep_seconds=60, clock=lambda: time)

    def hear(key, seq):
        hub.hear(Message("", key, TurnStarted(**TURN, seq=seq).model_dump_json().encode()))

    for seq in range(100):
        hear("c", seq)
    hub.hear(Message("", "c", b"not JSON"))
    kept = [event.seq for event in hub.recent("c")]
    assert hub.size <= 5000
    assert 5 < len(kept) < 20
    assert kept == list(range(100 - len(kept), 100))
    time = 61
    hear("other", 0)
    assert list(hub.recent("c")) == []
