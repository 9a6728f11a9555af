import { signal } from "@preact/signals";
import { type Change, Changes } from "../core/changes";
import { Chat } from "../core/chat";
import { type Host, useHost } from "../core/host";
import type { Session } from "../core/session";

export interface ChangePage {
  changes: Change[];
  next?: string;
}

/** The statuses in which a change needs a person. */
export const NEEDS_STAFF = ["pending", "approved", "outcome_unknown"];

export const statusQuery = (statuses: string[]) => statuses.map((status) => `status=${status}`).join("&");

/** What a console page can reach. It lasts while the person is signed in, whichever page is shown. */
export type Desk = ReturnType<typeof openDesk>;

export const useDesk = () => useHost() as Desk;

export function openDesk(session: Session) {
  const { api } = session;
  const chat = new Chat(session);
  const changes = new Changes(api);
  const life = new AbortController();
  /** Rises whenever the feed connects. It replays nothing, so lists must then be read again. */
  const connections = signal(0);
  const feedProblem = signal<string | undefined>(undefined);

  async function catchUp() {
    const page = await api.json<ChangePage>(`/v1/changes?limit=100&${statusQuery(NEEDS_STAFF)}`);
    changes.learn(...page.changes);
    const listed = new Set(page.changes.map(({ id }) => id));
    const unfinished = [...NEEDS_STAFF, "scheduled", "applying"];
    const unheard = [...changes.known.value.values()].filter(
      ({ id, status }) => unfinished.includes(status) && !listed.has(id),
    );
    for (const { id } of unheard.slice(0, 50)) await changes.refresh(id);
  }

  api
    .follow("/v1/changes/events", life.signal, ({ event, data }) => {
      if (event === "change") return changes.learn(JSON.parse(data));
      connections.value++;
      catchUp().then(
        () => (feedProblem.value = undefined),
        (error) => (feedProblem.value = error.message),
      );
    })
    .catch((error) => (feedProblem.value = error.message));

  const host: Host = {
    ...session,
    changes,
    say(text) {
      location.hash = "#/assistant";
      chat.say(text);
    },
    press: (tool, input) => chat.press(tool, input),
    changeLink: (change) => `#/approvals/${change}`,
  };
  const close = () => {
    life.abort();
    chat.close();
  };
  return { ...host, chat, connections, feedProblem, close };
}
