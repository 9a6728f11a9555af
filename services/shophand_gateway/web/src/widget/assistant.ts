import { signal } from "@preact/signals";
import { type Cart, itemsIn } from "../core/cart";
import { Changes } from "../core/changes";
import { Chat, type Page } from "../core/chat";
import type { Host } from "../core/host";
import { shopperSession, type TokenSource } from "../core/session";
import { tabStore } from "../core/storage";

/** What the page tells the widget, and hears from it. */
interface Embedding {
  gateway(): string;
  shop(): string | null;
  token: TokenSource;
  page(): Page | undefined;
  onCart(cart: Cart): void;
}

interface Connection {
  chat: Chat;
  host: Host;
}

/** The widget's state. It calls the gateway only once it has been opened. */
export class Assistant {
  readonly open = signal(tabStore.get<boolean>("open") ?? false);
  readonly view = signal<"chat" | "memory">("chat");
  readonly connection = signal<Connection | undefined>(undefined);
  readonly problem = signal<string | undefined>(undefined);
  readonly items = signal(0);
  /** False while it is open only because it was on the page before. It then leaves the focus alone. */
  summoned = false;

  private connecting?: Promise<Connection | undefined>;

  constructor(private embedding: Embedding) {}

  show(open: boolean) {
    this.summoned = true;
    this.open.value = open;
    this.view.value = "chat";
    tabStore.set("open", open || undefined);
  }

  async say(text: string, page = this.embedding.page()) {
    (await this.connect())?.chat.say(text, page);
  }

  async press(tool: string, input?: object) {
    this.view.value = "chat";
    (await this.connect())?.chat.press(tool, input);
  }

  connect() {
    if (this.connecting) return this.connecting;
    const { gateway, shop, token } = this.embedding;
    this.problem.value = undefined;
    const attempt: Promise<Connection | undefined> = shopperSession(gateway(), shop(), token).then(
      (session) => (this.connecting === attempt ? this.adopt(session) : this.connecting),
      (error) => {
        if (this.connecting !== attempt) return this.connecting;
        this.disconnect();
        this.problem.value = error.message;
      },
    );
    return (this.connecting = attempt);
  }

  /** Finds out again who the shopper is and what is in their cart. */
  reconnect() {
    if (!this.connecting && !this.problem.value) return;
    this.connecting = undefined;
    this.connect();
  }

  disconnect() {
    this.connection.value?.chat.close();
    this.connecting = this.connection.value = undefined;
  }

  private adopt(session: Chat["session"]): Connection {
    const old = this.connection.value?.chat;
    const same = old?.session.key === session.key;
    if (same) old.session = session;
    else old?.close();
    const chat = same
      ? old
      : new Chat(session, (name, value) => name === "cart" && this.heard(value as Cart));
    const host: Host = {
      ...session,
      changes: new Changes(session.api),
      say: (text) => this.say(text),
      press: (tool, input) => this.press(tool, input),
    };
    if (session.me.capabilities.includes("cart")) {
      session.api.json<Cart>("/v1/cart").then(
        (cart) => (this.items.value = itemsIn(cart)),
        () => (this.items.value = 0),
      );
    }
    return (this.connection.value = { chat, host });
  }

  private heard(cart: Cart) {
    this.items.value = itemsIn(cart);
    this.embedding.onCart(cart);
  }
}
