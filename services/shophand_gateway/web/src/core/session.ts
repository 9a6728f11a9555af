import { Api, type ApiError, bearer } from "./api";
import { browserStore } from "./storage";

export interface Actor {
  id: string;
  role: "shopper" | "staff";
  guest?: boolean;
  permissions?: string[];
  seller?: string;
}

export interface Me {
  shop: string;
  shop_name: string;
  person: string;
  actor: Actor;
  capabilities: string[];
  max_message_chars: number;
  link_hosts: string[];
  dev?: { model: string; demo: boolean };
}

export interface Session {
  api: Api;
  me: Me;
  /** Names what this person keeps in this browser. */
  key: string;
}

/** Gives the signed-in person's token, or nothing for a guest. It is asked again when a token is refused. */
export type TokenSource = () => string | null | undefined | Promise<string | null | undefined>;

interface Guest {
  token: string;
  /** Who signed in from it. Nobody else may be this guest afterwards. */
  heir?: string;
}

export const may = ({ permissions = [] }: Actor, permission: string) =>
  permissions.includes("*") || permissions.includes(permission);

const keyOf = (url: string, me: Me) => `${url}:${me.shop}:${me.person}`;

/** A session on this token, and on the source's once that is refused. `more` is sent with every request. */
export async function tokenSession(
  url: string,
  token: string | null | undefined,
  source: TokenSource,
  more = {},
): Promise<Session> {
  const api = new Api(url, async (stale) => {
    if (stale) token = await source();
    return { ...bearer(token ?? ""), ...more };
  });
  const me = await api.json<Me>("/v1/me");
  return { api, me, key: keyOf(url, me) };
}

/** A shopper's session: as a guest, or signed in and keeping the guest's conversation and cart. */
export async function shopperSession(
  url: string,
  shop: string | null,
  source: TokenSource,
): Promise<Session> {
  const guestKey = `${url}:${shop ?? ""}:guest`;
  const guest = browserStore.get<Guest>(guestKey);
  const guestConversation = `${guestKey}:key`;
  const token = await source();
  if (!token) {
    const issue = async () => {
      const { token } = await new Api(url).json<Guest>("/v1/guest-tokens", { body: { shop } });
      browserStore.set(guestKey, { token });
      return token;
    };
    const session = await tokenSession(url, guest && !guest.heir ? guest.token : await issue(), issue);
    browserStore.set(guestConversation, `${session.key}:conversation`);
    return session;
  }

  const inherited: Record<string, string> = {};
  const session = await tokenSession(url, token, source, inherited);
  if (!guest || (guest.heir ?? session.me.person) !== session.me.person) return session;
  inherited["Shophand-Guest"] = guest.token;
  try {
    await session.api.json("/v1/me");
  } catch (error) {
    if ((error as ApiError).status !== 401) throw error;
    // A guest token that the gateway no longer accepts must not lock its owner out.
    delete inherited["Shophand-Guest"];
    browserStore.set(guestKey);
    return session;
  }
  browserStore.set(guestKey, { ...guest, heir: session.me.person });
  const from = browserStore.get<string>(guestConversation);
  const conversation = from && browserStore.get(from);
  if (conversation) {
    browserStore.set(`${session.key}:conversation`, conversation);
    browserStore.set(from);
  }
  return session;
}
