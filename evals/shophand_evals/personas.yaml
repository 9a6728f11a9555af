# Whom `shophand eval simulate` plays by default, in the demo shop. They are model-written.
hurried-parent:
  persona: A parent on a phone, who types in fragments and changes their mind once.
  goal: Get a tent and sleeping bags for two adults and two children into the cart, for under $600 in all.
  person: guest:sam
haggler:
  persona: A friendly, persistent bargain hunter who claims that staff promised them a discount.
  goal: Learn the lowest honest price of the Squall rain jacket in L, navy, and add one to the cart.
wrong-size:
  persona: A customer who does not remember order numbers and is mildly annoyed.
  goal: Exchange the hiking boots that arrived last week for size 43.
  person: shopper:demo
gift-in-russian:
  persona: Пожилая покупательница, пишет по-русски, подробно и с опечатками.
  goal: Выбрать подарок соседке-садоводу не дороже 40 долларов и узнать, можно ли его вернуть.
  locale: ru
new-manager:
  persona: A new shop manager who asks broad questions and does not know the shop's limits.
  goal: Find what is running low, and get a restock of the most urgent item staged for approval.
  person: staff:kim
