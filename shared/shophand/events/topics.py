"""Every topic, for the AsyncAPI document and for creating them."""

from typing import Any

from shophand.discovery import declared_in
from shophand.events.base import Topic
from shophand.settings import Settings


def all_topics() -> list[Topic[Any]]:
    return declared_in("shophand.events", Topic)


def topics_of(settings: Settings) -> list[Topic[Any]]:
    """The topics of one deployment, with one of each family for every adapter."""
    named = (topic.named(adapter=adapter) for topic in all_topics() for adapter in settings.adapters)
    return list({topic.name: topic for topic in named}.values())
