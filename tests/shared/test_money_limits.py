import pytest

from shophand.backend.changes import Line
from shophand.changes.limits import CAMPAIGN_BUDGET, REFUNDS, Proposal
from shophand.errors import Refusal
from shophand.money import Money, minor_unit
from shophand.settings.approval import Limits
from shophand.settings.currencies import SCALES


def judge(limit, amount, currency, **given):
    money = Money.of(amount, currency)
    line = Line(target="t", field="f", label="It", after=money, refund=money)
    for claim in limit.judge(Proposal([line], "shopper:ann", Limits(**given))):
        claim.check([])


@pytest.mark.parametrize(
    ("limit", "currency", "most"),
    [
        (REFUNDS, "USD", 25_000),
        (REFUNDS, "JPY", 2_500_000),
        (REFUNDS, "KWD", 7_500),
        (CAMPAIGN_BUDGET, "RUB", 500_000),
        (CAMPAIGN_BUDGET, "BHD", 3_000),
    ],
)
def test_a_default_limit_follows_the_size_of_the_currency(limit, currency, most):
    judge(limit, most, currency)
    with pytest.raises(Refusal, match=f"limit {limit.name}"):
        judge(limit, most + 1, currency)


def test_a_currency_without_a_default_demands_the_setting_which_is_then_taken_as_it_stands():
    with pytest.raises(Refusal, match=r"must set approval\.limits\.refunds_per_customer"):
        judge(REFUNDS, 1, "XOF")
    for currency in ("XOF", "JPY"):
        judge(REFUNDS, 500, currency, refunds_per_customer=500)
        with pytest.raises(Refusal, match="the most is 500"):
            judge(REFUNDS, 501, currency, refunds_per_customer=500)


def test_every_scale_is_of_a_real_currency():
    assert all(map(minor_unit, SCALES))
