// The demo shop. It embeds the widget exactly as any other page would.
import { render } from "preact";
import type { Cart } from "../core/cart";
import { type Host, HostContext } from "../core/host";
import { language, locale, setLocale } from "../core/locale";
import { Problem } from "../core/parts";
import { shopperSession } from "../core/session";
import { Checkout } from "./Checkout";
import { Frame } from "./Frame";
import { Listing } from "./Listing";
import { Lobby } from "./Lobby";
import { ProductPage } from "./ProductPage";
import { cart, parameters, token, widget } from "./shop";

function whereWeAre() {
  const [search, category] = [parameters.get("q"), parameters.get("category")];
  if (location.pathname === "/product")
    return { View: ProductPage, kind: "product", id: parameters.get("id") };
  if (location.pathname === "/checkout") return { View: Checkout, kind: "cart" };
  return {
    View: Listing,
    kind: search ? "search" : category ? "category" : "home",
    query: search || category,
  };
}

async function start(root: HTMLElement) {
  const session = await shopperSession(location.origin, null, token);
  const { View, ...page } = whereWeAre();
  for (const [name, value] of Object.entries(page)) if (value) widget.setAttribute(`page-${name}`, value);
  widget.lang = locale.value;
  widget.getToken = token;
  widget.addEventListener("shophand-cart", (event) => (cart.value = (event as CustomEvent<Cart>).detail));
  document.body.append(widget);
  document.title = session.me.shop_name;
  await customElements.whenDefined("shophand-chat");
  render(
    <HostContext.Provider value={session as Host}>
      <Frame>{session.me.capabilities.includes("catalog") ? <View /> : <Lobby />}</Frame>
    </HostContext.Provider>,
    root,
  );
}

setLocale();
document.documentElement.lang = language();
const root = document.body.appendChild(document.createElement("div"));
start(root).catch((error) => render(<Problem>{error.message}</Problem>, root));
