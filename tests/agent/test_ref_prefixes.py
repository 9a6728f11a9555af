import sys

from shophand.discovery import declared_in
from shophand.packs import provided
from shophand_agent.refs import Kind
from shophand_agent.tools import Toolkit


def test_no_two_kinds_of_ref_share_a_prefix():
    """The prefix is all that tells them apart, so a shared one lets a wrong-kind ref reach a backend."""
    declared_in("shophand_agent.toolkits", Toolkit)
    provided("tools", Toolkit)
    modules = [module for name, module in sys.modules.items() if name.startswith("shophand_")]
    kinds = {value for module in modules for value in vars(module).values() if type(value) is Kind}
    assert len(kinds) >= 10
    assert sorted(kind.prefix for kind in kinds) == sorted({kind.prefix for kind in kinds})
