"""Telecom's tools."""

from pathlib import Path

from shophand_agent.tools import Toolkit
from shophand_packs.telecom.tools import plans, staff

PLANS = Toolkit(
    [
        plans.get_account,
        plans.present_account,
        plans.list_plans,
        plans.present_plan_comparison,
        plans.change_plan,
    ],
    prompts={"shopper": Path(__file__).with_name("shopper.md")},
)
PRICES = Toolkit([staff.get_plan_mix, staff.present_plan_mix, staff.stage_plan_prices])
