"""What goes wrong. Each fault blocks until it has been repaired, and is named `KIND:TARGET`."""

import time
from functools import partial

from shophand_cli import wiring

_SPELL_SECONDS = 4
# Past Kafka's session, a cart edit's lease and a writer's hold on a change.
_FREEZE_SECONDS = 10


def kill(name, site, _model, rng):
    service = site.services[f"{name}-{rng.choice('ab')}"]
    service.kill()
    site.start_again(service)


def freeze(name, site, _model, rng):
    service = site.services[f"{name}-{rng.choice('ab')}"]
    service.freeze()
    try:
        time.sleep(_FREEZE_SECONDS)
    finally:
        service.thaw()


def rebalance(name, site, _model, _rng):
    """A third process joins, takes its share, and leaves."""
    third = site.add(name, "c").wait_ready()
    time.sleep(2)
    third.terminate()
    third.exit_status()
    site.services.pop(f"{name}-c").kill()


def restart(name, site, _model, rng):
    server = getattr(site, name)
    rng.choice((server.kill, server.stop))()
    time.sleep(rng.choice((0, 12)))  # The longer outage outlasts the clients' own timeouts.
    server.start()


def model(mode, _site, stand_in, _rng):
    stand_in.mode = mode
    time.sleep(_SPELL_SECONDS)
    stand_in.mode = None


def backend(mode, site, _model, _rng):
    site.backend_mode.write_text(mode)
    time.sleep(_SPELL_SECONDS)
    site.backend_mode.unlink()


def roll(name, site, _model, _rng):
    service = site.services[name]
    service.terminate()
    assert service.exit_status() == 0, f"{name} did not stop cleanly"
    site.start_again(service)


def _named(targets):
    return {f"{fault.__name__}:{it}": partial(fault, it) for fault, named in targets.items() for it in named}


_WRITERS, _MODES = ("agent", "adapters", "approval"), ("fails", "stalls", "cuts")
FAULTS = _named(
    {
        kill: wiring.services(),
        freeze: (*_WRITERS, "memory"),
        rebalance: _WRITERS,
        restart: ("kafka", "mongodb"),
        model: _MODES,
        backend: _MODES,
    }
)
ROLLING = _named({roll: [f"{name}-{twin}" for name in wiring.services() for twin in "ab"]})


def deal(names, count, rng):
    """Every kind comes up before any comes twice, and so does every fault."""
    dealt = []
    while len(dealt) < count:
        deck = rng.sample(names, len(names))
        kinds = [name.partition(":")[0] for name in deck]
        dealt += sorted(deck, key=lambda it: kinds[: deck.index(it)].count(it.partition(":")[0]))
    return dealt[:count]
