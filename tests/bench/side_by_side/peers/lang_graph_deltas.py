"""LangGraph with its beta `DeltaChannel`, which stores what is new in place of the whole history."""

from typing import Annotated, Required

from langchain.agents import AgentState
from langgraph.channels import DeltaChannel
from langgraph.graph.message import _messages_delta_reducer

from tests.bench.side_by_side.peers import lang_graph


class State(AgentState):
    messages: Required[Annotated[list, DeltaChannel(_messages_delta_reducer)]]


class Peer(lang_graph.Peer):
    state = State
