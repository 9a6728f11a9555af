"""From the events of `conversation.events` to AG-UI streams."""
