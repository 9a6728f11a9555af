import "all:../cards/common";
import "all:../cards/shopper";
import { render } from "preact";
import type { Page } from "../core/chat";
import { setLocale } from "../core/locale";
import type { TokenSource } from "../core/session";
import { Assistant } from "./assistant";
import styles from "./styles.css";
import { Widget } from "./Widget";

const SCRIPT = (document.currentScript as HTMLScriptElement | null)?.src ?? location.href;
const PAGES = ["home", "search", "product", "category", "cart", "order", "campaign"];

/** `<shophand-chat>`. Its attributes, methods and events are listed in docs/widget.md. */
class ShophandChat extends HTMLElement {
  static observedAttributes = ["token", "shop", "gateway", "lang"];

  /** In place of the `token` attribute: asked for the signed-in shopper's token, and again when it expires. */
  declare getToken?: TokenSource;

  #root = this.attachShadow({ mode: "open" });
  #assistant = new Assistant({
    gateway: () => (this.getAttribute("gateway") ?? new URL(".", SCRIPT).href).replace(/\/$/, ""),
    shop: () => this.getAttribute("shop"),
    token: () => this.getToken?.() ?? this.getAttribute("token"),
    page: () => this.#page(),
    onCart: (detail) => this.dispatchEvent(new CustomEvent("shophand-cart", { detail, bubbles: true })),
  });

  constructor() {
    super();
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(styles);
    this.#root.adoptedStyleSheets = [sheet];
  }

  connectedCallback() {
    setLocale(this.lang || document.documentElement.lang);
    render(<Widget assistant={this.#assistant} />, this.#root);
  }

  disconnectedCallback() {
    render(null, this.#root);
    this.#assistant.disconnect();
  }

  attributeChangedCallback(name: string, old: string | null, value: string | null) {
    if (name === "lang") setLocale(value || document.documentElement.lang);
    else if (old !== value) this.refresh();
  }

  open() {
    this.#assistant.show(true);
  }

  close() {
    this.#assistant.show(false);
  }

  /** Opens the chat and sends a message. `page` overrides the attributes, as for a search box. */
  ask(text: string, page?: Page) {
    this.open();
    return this.#assistant.say(text, page);
  }

  /** Opens the chat at the cart. */
  showCart() {
    this.open();
    return this.#assistant.press("present_cart");
  }

  /** Call it when the shopper has signed in or out, or the page has changed the cart. */
  refresh() {
    this.#assistant.reconnect();
  }

  #page(): Page | undefined {
    const [kind, id, query] = ["kind", "id", "query"].map((name) => this.getAttribute(`page-${name}`));
    if (!kind) return;
    return {
      kind: PAGES.includes(kind) ? kind : "other",
      id: id && id.length <= 200 ? id : undefined,
      query: query ? [...query].slice(0, 200).join("") : undefined,
    };
  }
}

if (!customElements.get("shophand-chat")) customElements.define("shophand-chat", ShophandChat);
