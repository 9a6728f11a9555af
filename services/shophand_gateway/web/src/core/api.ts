import { createParser, type EventSourceMessage } from "eventsource-parser";
import { t } from "./locale";

export class ApiError extends Error {
  constructor(
    /** 0 when the gateway was not reached. */
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }

  /** The request may or may not have been taken, and is worth repeating. */
  get passing() {
    return !this.status || this.status > 500 || this.status === 408;
  }
}

/** `stale` is true after the gateway has refused the headers that were last given. */
export type Credentials = (stale: boolean) => Promise<Record<string, string>>;

export interface Call {
  method?: string;
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** The gateway pings every 5 s, so a stream this silent has lost its connection. */
const SILENCE_MS = 30_000;

const unreachable = (status = 0) =>
  new ApiError(status, "unavailable", t("No connection. Try again.", "Нет связи. Попробуйте ещё раз."));

export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("");

export const bearer = (token: string) => ({ Authorization: `Bearer ${token}` });

/** Waits longer after each failure, and out of step with other clients. */
export const backOff = (failures: number) =>
  new Promise((wake) => setTimeout(wake, Math.min(300 * 2 ** failures, 8000) * (0.5 + Math.random() / 2)));

export class Api {
  constructor(
    readonly url: string,
    private credentials: Credentials = async () => ({}),
  ) {}

  /** Throws `ApiError`. */
  async json<T>(path: string, call: Call = {}): Promise<T> {
    const response = await this.send(path, call);
    return response.headers.get("content-type")?.includes("json") ? response.json() : (undefined as T);
  }

  /** Throws `ApiError`. */
  async file(path: string): Promise<Blob> {
    return (await this.send(path, {})).blob();
  }

  /** Returns when an accepted stream closes, however that happens. Throws `ApiError` if it is not accepted. */
  async stream(path: string, call: Call, onEvent: (event: EventSourceMessage) => void) {
    const cut = new AbortController();
    const signal = AbortSignal.any([cut.signal, call.signal ?? cut.signal]);
    const watch = () => setTimeout(() => cut.abort(), SILENCE_MS);
    let silence = watch();
    try {
      const response = await this.send(path, { ...call, signal });
      const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
      const parser = createParser({ onEvent });
      for (let text; (text = (await reader.read().catch(() => undefined))?.value);) {
        clearTimeout(silence);
        silence = watch();
        parser.feed(text);
      }
    } finally {
      clearTimeout(silence);
      cut.abort();
    }
  }

  /**
   * Keeps a stream open until the signal aborts, and throws a refusal that would only come again.
   * A hidden tab lets go, since a browser allows six HTTP/1.1 connections to a host across all its tabs.
   */
  async follow(path: string, signal: AbortSignal, onEvent: (event: EventSourceMessage) => void) {
    const toggled = () =>
      new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true, signal }));
    for (let failures = 0; !signal.aborted; await backOff(failures++)) {
      if (document.hidden) await toggled();
      const hidden = new AbortController();
      toggled().then(() => hidden.abort());
      try {
        await this.stream(path, { signal: AbortSignal.any([signal, hidden.signal]) }, onEvent);
        failures = 0;
      } catch (error) {
        if (!(error instanceof ApiError && (error.passing || error.status === 429))) throw error;
      }
    }
  }

  private async send(path: string, call: Call, stale = false): Promise<Response> {
    const { body, signal, method = body ? "POST" : "GET" } = call;
    const headers = { ...(await this.credentials(stale)), ...call.headers };
    if (body) headers["Content-Type"] = "application/json";
    const request = { method, headers, signal, body: JSON.stringify(body), credentials: "omit" } as const;
    const response = await fetch(this.url + path, request).catch(() => Promise.reject(unreachable()));
    if (response.ok) return response;
    if (response.status === 401 && !stale) return this.send(path, call, true);
    // A proxy in front of the gateway answers in its own words.
    const { error } = await response.json().catch(() => ({}));
    throw error?.code
      ? new ApiError(response.status, error.code, error.message)
      : unreachable(response.status);
  }
}
