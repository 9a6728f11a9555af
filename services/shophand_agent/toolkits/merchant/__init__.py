"""The tools with which staff run a shop. They read and stage; none changes anything."""

from shophand_agent.toolkits.merchant import (
    campaigns,
    cards,
    digest,
    inventory,
    listings,
    pricing,
    promotions,
    sales,
)
from shophand_agent.tools import Preload, Toolkit

REPORTS = Toolkit([sales.get_sales, cards.present_sales, cards.present_table, digest.present_digest])
LISTINGS = Toolkit(
    [listings.find_listings, listings.get_listing, listings.stage_listing_change],
    [Preload(listings.from_product_page)],
)
PRICING = Toolkit([pricing.get_pricing, pricing.stage_price_change])
INVENTORY = Toolkit([inventory.get_stock, inventory.get_order_alerts, inventory.stage_stock_change])
PROMOTIONS = Toolkit([promotions.list_promotions, promotions.stage_promotion, promotions.stage_promotion_end])
CAMPAIGNS = Toolkit(
    [campaigns.list_campaigns, campaigns.get_campaign, campaigns.stage_campaign_change],
    [Preload(campaigns.from_campaign_page)],
)
