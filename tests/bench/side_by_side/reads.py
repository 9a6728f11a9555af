"""How long the shop's search takes, for every contender."""

READS = {"tents": 0.6, "stoves": 0.3, "lanterns": 0.15}


def delay_of(query):
    """An unpaced turn asks for "tents now", and waits for nothing."""
    return READS.get(query, 0)
