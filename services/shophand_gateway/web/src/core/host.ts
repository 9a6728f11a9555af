import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Changes } from "./changes";
import type { Session } from "./session";

/** What a card can reach. */
export interface Host extends Session {
  changes: Changes;
  /** Sends a message as the person. */
  say(text: string): void;
  /** Runs a tool through the usual gates, with no model call. */
  press(tool: string, input?: object): void;
  /** Where a change can be seen whole, if there is such a page. */
  changeLink?(change: string): string;
}

export const HostContext = createContext<Host>(null!);

export const useHost = () => useContext(HostContext);
