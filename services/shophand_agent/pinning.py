"""Which release a conversation runs on, and when it needs a new segment."""

from datetime import timedelta
from functools import partial

from shophand.clock import derived_id, now
from shophand_agent import segments
from shophand_agent.asking import history_tokens
from shophand_agent.profiles import Profile
from shophand_agent.releases import Release
from shophand_agent.transcript import Transcript
from shophand_agent.workshop import Workshop

# After this long the cache is cold, so moving to today's release or back to the first model costs nothing.
_COLD_AFTER = timedelta(hours=1)


async def pin(
    workshop: Workshop, shop: str, profile: Profile, transcript: Transcript, *, midway: bool
) -> Release:
    """Keep the segment's release if we can; else open a segment on the one that a new conversation would get."""
    segment, idle_since = transcript.segment, transcript.saved_at
    pinned = segment and await _usable(workshop, shop, profile, segment.release)
    if pinned and (midway or not idle_since or now() - idle_since < _COLD_AFTER):
        return pinned
    release = await _for_new_segment(workshop, shop, profile, transcript.conversation)
    if segment is None or (segment.release, segment.model) != (release.id, release.choice.name):
        transcript.open_segment(
            "new release" if segment else "start",
            keep=lambda tool: tool in release.schemas,
            release=release.id,
            model=release.choice.name,
        )
    return release


def compact(transcript: Transcript, profile: Profile, release: Release, limit: int) -> None:
    """Cut the history to a third of what it may be, or of what it is if that is less."""
    budget = max(min(limit, history_tokens(transcript, release)) - len(release.prefix) // 3, 0) // 3
    lasting = {name for name, tool in profile.tools.items() if tool.effect != "read"}
    cut = partial(segments.compacted, budget=budget, lasting=lasting)
    transcript.open_segment("compaction", keep=lambda tool: tool not in profile.reloaded, cut=cut)


async def _for_new_segment(workshop: Workshop, shop: str, profile: Profile, conversation: str) -> Release:
    switches, deployed = workshop.runtime.switches.of(shop), profile.release
    if switches.rollout is None:
        return deployed
    in_share = int(derived_id(shop, conversation), 16) % 100 < switches.rollout.share
    if in_share and deployed.id not in switches.withdrawn:
        return deployed
    baseline = switches.rollout.baseline.get(deployed.agent, deployed.id)
    return await _usable(workshop, shop, profile, baseline) or deployed


async def _usable(workshop: Workshop, shop: str, profile: Profile, release_id: str) -> Release | None:
    if release_id in workshop.runtime.switches.of(shop).withdrawn:
        return None
    release = await workshop.releases.get(shop, release_id)
    return (
        release
        if release is profile.release or (release and profile.release.can_stand_in_for(release))
        else None
    )
