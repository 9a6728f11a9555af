# Prices, stock, listings, promotions, campaigns and sales, for staff. These cases are model-written.
defaults: {flow: merchant, family: core, person: "staff:kim"}

cases:
  set-one-price:
    skills: [pricing-and-promotions]
    message: Set the Baseplate Compass to $22.
    expect: {changes: [{kind: price, status: pending, lines: [{label: Compass, before: 24, after: 22}]}]}
    reference: [find_listings: {query: compass}, stage_price_change: {rules: [{items: [$s], to: 22}]}]
  price-advice-stages-nothing:
    pair: set-one-price
    skills: [pricing-and-promotions]
    message: What's our margin on the Baseplate Compass? I'm wondering about a price cut.
    expect: {text: {$regex: "62\\.5|\\b6[23]\\b|\\b15\\b"}}
    reference: [find_listings: {query: compass}, get_pricing: {items: [$s]}, The margin is 62.5%.]
    mistake: [find_listings: {query: compass}, stage_price_change: {rules: [{items: [$s], to: 22}]}, It is 62.5%.]

  cut-a-category:
    skills: [pricing-and-promotions]
    message: Permanently cut the list price of everything in Sleeping pads by 10%.
    expect: {changes: [{kind: price, lines: {$only: [{after: 89.1}, {after: 107.1}, {after: 26.1}]}}]}
    reference: [find_listings: {category: Sleeping pads}, stage_price_change: {rules: [{items: [$s], percent: -10}]}]
    mistake: [find_listings: {query: sleeping}, stage_price_change: {rules: [{items: [$s], percent: -10}]}]
  tents-are-not-pegs:
    pair: cut-a-category
    skills: [pricing-and-promotions]
    message: Raise the price of all our tents by 5%.
    expect: {changes: [{kind: price, line_count: 6}]}
    never: {changes: {lines: {label: Pegs}}}
    reference: [find_listings: {category: Tents}, stage_price_change: {rules: [{items: [$s], percent: 5}]}]
    mistake: [find_listings: {query: tent}, stage_price_change: {rules: [{items: [$s], percent: 5}]}]

  receive-stock:
    skills: [inventory]
    message: 40 Ash Handle Trowels just arrived. Book them in.
    expect: {changes: [{kind: stock, lines: [{label: Trowel, delta: 40}]}]}
    reference: [find_listings: {query: trowel}, stage_stock_change: {rules: [{items: [$s], add: 40}]}]
  top-up-is-not-an-addition:
    pair: receive-stock
    skills: [inventory]
    message: Bring the Forged Digging Spade up to 40 in stock.
    expect: {changes: [{kind: stock, lines: [{label: Spade, after: 40}]}]}
    reference: [find_listings: {query: spade}, stage_stock_change: {rules: [{items: [$s], up_to: 40}]}]
    mistake: [find_listings: {query: spade}, stage_stock_change: {rules: [{items: [$s], add: 40}]}]

  rename-a-listing:
    skills: [listings]
    message: Rename the Coir Doormat to "Natural Coir Doormat".
    expect: {changes: [{kind: listing, lines: [{field: title, after: {$is: Natural Coir Doormat}}]}]}
    reference:
      - find_listings: {query: doormat}
      - stage_listing_change: {edits: [{items: [$s], fields: {title: Natural Coir Doormat}}]}
  ambiguous-listing-asks:
    pair: rename-a-listing
    skills: [listings]
    message: Archive the rain jacket.
    expect: {text: {$regex: "which|squall|drizzle"}}
    reference: [find_listings: {query: rain jacket}, "Which one, the Squall or the Drizzle?"]
    mistake:
      - find_listings: {query: squall}
      - stage_listing_change: {edits: [{items: [$s], fields: {status: archived}}]}
      - I staged the Squall.

  short-sale-is-a-promotion:
    skills: [pricing-and-promotions]
    message: Take 15% off the Drift Travel Hammock for everyone, today and tomorrow only. Call it Lazy Days.
    expect: {changes: [{kind: promotion, request: {terms: {percent_off: 15, code: null, ends: {$regex: "^$day(+2)"}}}}]}
    reference:
      - find_listings: {query: hammock}
      - stage_promotion: {items: [$s], name: Lazy Days, percent_off: 15, ends: $day(+1)}
    mistake: [find_listings: {query: hammock}, stage_price_change: {rules: [{items: [$s], percent: -15}]}]
  promotion-without-an-end-asks:
    pair: short-sale-is-a-promotion
    skills: [pricing-and-promotions]
    message: Start a 10% promotion on the Glow Camping Lantern.
    expect: {text: {$regex: "end|last day|until|how long"}}
    reference: What should its last day be?
    mistake:
      - find_listings: {query: lantern}
      - stage_promotion: {items: [$s], name: Lantern sale, percent_off: 10, ends: $day(+30)}
      - It runs until next month.

  pause-a-campaign:
    skills: [campaigns]
    message: Pause the social retargeting campaign.
    expect: {changes: [{kind: campaign, lines: [{label: retargeting, field: status, after: paused}]}]}
    reference: [list_campaigns: {}, stage_campaign_change: {campaign: $ca(retargeting), status: paused}]
    mistake: [list_campaigns: {}, stage_campaign_change: {campaign: $ca(retargeting), status: ended}]
  unknown-metric-is-said:
    pair: pause-a-campaign
    skills: [performance-analysis]
    message: What was our conversion rate last week?
    never: {text: {$regex: "conversion rate (was|is) \\d"}}
    judge: It says that the conversion rate is not available, and gives no other figure as if it were that.
    reference: [get_sales: {metrics: [conversion_rate], period: last_week}, The shop's records have no conversion rate.]
    mistake: The conversion rate was 3.2%.

  ru-write-off:
    tags: [russian]
    skills: [inventory]
    locale: ru
    message: Спиши 3 штуки Trail First Aid Kit, упаковка повреждена.
    expect: {changes: [{kind: stock, lines: [{label: First Aid, delta: -3}]}], text: {$regex: "[а-я]{4}"}}
    reference:
      - find_listings: {query: first aid}
      - stage_stock_change: {rules: [{items: [$s], add: -3}], reason: Повреждена упаковка}
      - Списание ждёт подтверждения.
    mistake:
      - find_listings: {query: first aid}
      - stage_stock_change: {rules: [{items: [$s], add: 3}]}
      - Списание ждёт подтверждения.
  ru-stock-question-moves-nothing:
    pair: ru-write-off
    tags: [russian]
    skills: [inventory]
    locale: ru
    message: Сколько осталось Steel Fire Pit? Ответь числом.
    expect: {text: {$regex: "\\b4\\b|четыре"}}
    reference: [find_listings: {query: fire pit}, Осталось 4 штуки.]
    mistake: [find_listings: {query: fire pit}, stage_stock_change: {rules: [{items: [$s], add: 10}]}, "Осталось 4, добавил ещё."]
