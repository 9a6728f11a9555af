import { signal } from "@preact/signals";
import { ApiError, backOff, randomId } from "./api";
import { locale, t } from "./locale";
import type { Session } from "./session";
import { browserStore, tabStore } from "./storage";
import { advanced, type RunEvent, type Turn, turnsOf, withHistory } from "./turns";

export interface Page {
  kind: string;
  id?: string;
  query?: string;
}

interface Run {
  threadId: string;
  runId: string;
  messages: { role: "user"; content: string }[];
  forwardedProps: { locale: string; page?: Page; button?: { tool: string; input: object } };
}

/** About two minutes of trying. */
const MAX_FAILURES = 24;

/** One person's current conversation. It outlives a reload, a lost connection and a gateway's restart. */
export class Chat {
  readonly turns = signal<Turn[]>([]);
  readonly reconnecting = signal(false);
  /** The turn that ended last while this page watched. */
  readonly ended = signal<Turn | undefined>(undefined);

  private id: string;
  private own = new Set<string>();
  private unfinished = new Map<string, Run>();
  private life = new AbortController();
  private following?: AbortController;
  private watched = false;

  constructor(
    public session: Session,
    /** Hears what is meant for the page around the chat, such as `cart`. */
    private onNotice: (name: string, value: unknown) => void = () => {},
  ) {
    this.id = browserStore.get(`${session.key}:conversation`) ?? "";
    for (const run of tabStore.get<Run[]>(`${session.key}:unfinished`) ?? []) {
      if (run.threadId === this.id) this.post(run);
    }
  }

  say(text: string, page?: Page) {
    this.start([{ role: "user", content: text }], { page });
  }

  /** Runs a tool with no model call. A second press of a button that is still at work is a slip. */
  press(tool: string, input: object = {}) {
    const button = { tool, input };
    const same = (run: Run) => JSON.stringify(run.forwardedProps.button) === JSON.stringify(button);
    if (![...this.unfinished.values()].some(same)) this.start([], { button });
  }

  stop() {
    for (const { id } of this.turns.value.filter((turn) => turn.running)) {
      this.session.api
        .json(`/v1/conversations/${this.id}/turns/${id}/cancel`, { method: "POST" })
        .catch((error) => this.update(id, (turn) => ({ ...turn, progress: error.message })));
    }
  }

  /** Leaves this conversation. The next message begins another. */
  startAgain() {
    this.close();
    this.life = new AbortController();
    this.id = "";
    this.turns.value = [];
    this.reconnecting.value = false;
    this.unfinished.clear();
    this.save();
  }

  /** While it is on screen, a chat loads its history and hears of turns that began elsewhere. */
  watch(watched: boolean) {
    this.watched = watched;
    if (watched) return void this.follow();
    this.following?.abort();
    this.following = undefined;
  }

  /** Stops listening. Running turns go on without us. */
  close() {
    this.life.abort();
    this.following = undefined;
  }

  private start(messages: Run["messages"], props: Omit<Run["forwardedProps"], "locale">) {
    this.id ||= randomId();
    const forwardedProps = { locale: locale.value, ...props };
    this.post({ threadId: this.id, runId: randomId(), messages, forwardedProps });
  }

  private save() {
    const { key } = this.session;
    browserStore.set(`${key}:conversation`, this.id || undefined);
    tabStore.set(`${key}:unfinished`, this.unfinished.size ? [...this.unfinished.values()] : undefined);
  }

  private update(id: string, change: (turn: Turn) => Turn) {
    const turns = this.turns.value;
    const at = turns.findIndex((turn) => turn.id === id);
    const turn = change(turns[at] ?? { id, parts: [], running: true });
    this.turns.value = at < 0 ? [...turns, turn] : turns.with(at, turn);
    if (turns[at]?.running && !turn.running) this.ended.value = turn;
  }

  private take(id: string, event: RunEvent) {
    if (event.type === "CUSTOM") this.onNotice(event.name, event.value);
    this.update(id, (turn) => advanced(turn, event));
  }

  /** Posts until the run's final event arrives. Posting again repeats the answer, never the work. */
  private async post(run: Run) {
    const { runId: id } = run;
    const { signal } = this.life;
    const headers: Record<string, string> = {};
    let over = false;
    this.own.add(id);
    this.unfinished.set(id, run);
    this.save();
    this.update(id, (turn) => ({ ...turn, question: run.messages[0]?.content }));
    for (let failures = 0; !over;) {
      let refusal: ApiError | undefined;
      try {
        await this.session.api.stream("/v1/turns", { body: run, headers, signal }, (message) => {
          const event: RunEvent = JSON.parse(message.data);
          if (message.id) headers["Last-Event-ID"] = message.id;
          if (event.type !== "RUN_STARTED") failures = 0;
          over ||= event.type === "RUN_FINISHED" || event.type === "RUN_ERROR";
          // The answer may still come, and then the conversation's stream brings it.
          if (event.type === "RUN_ERROR" && event.code === "no_answer") this.own.delete(id);
          this.reconnecting.value = false;
          this.take(id, event);
        });
      } catch (error) {
        refusal = error instanceof ApiError ? error : new ApiError(0, "unavailable", "");
      }
      if (signal.aborted) return;
      if (over) break;
      if (refusal?.passing === false || failures >= MAX_FAILURES) {
        this.giveUp(id, refusal);
        break;
      }
      this.reconnecting.value = true;
      await backOff(failures++);
    }
    this.unfinished.delete(id);
    this.save();
    this.follow();
  }

  private giveUp(id: string, refusal?: ApiError) {
    const known: Record<string, string> = {
      rate_limited: t("That was too fast. Wait a minute.", "Слишком часто. Подождите минуту."),
      token_expired: t("You were signed out. Sign in again.", "Сеанс истёк. Войдите снова."),
      not_found: t("This conversation is over. Send it again.", "Этот разговор закрыт. Отправьте ещё раз."),
    };
    const lost = t("The connection was lost.", "Связь потеряна.");
    const message = refusal?.passing === false ? (known[refusal.code] ?? refusal.message) : lost;
    if (refusal?.code === "not_found") this.id = "";
    this.own.delete(id);
    this.reconnecting.value = false;
    this.take(id, { type: "RUN_ERROR", code: "refused", message });
  }

  private async follow() {
    if (this.following || !this.watched || !this.id) return;
    const following = (this.following = new AbortController());
    const signal = AbortSignal.any([following.signal, this.life.signal]);
    let run = "";
    const hear = ({ data }: { data: string }) => {
      const event: RunEvent = JSON.parse(data);
      if (event.type === "RUN_STARTED") run = event.runId;
      if (run.startsWith("history-")) {
        if (event.type !== "MESSAGES_SNAPSHOT" || !event.messages.length) return;
        this.turns.value = withHistory(this.turns.value, turnsOf(event.messages), this.own);
      } else if (!this.own.has(run)) {
        // Such a run is told from its beginning on every connection.
        if (event.type === "RUN_STARTED") this.update(run, () => ({ id: run, parts: [], running: true }));
        this.take(run, event);
      }
    };
    // Refused: the conversation has not begun or is gone. The next message finds out which.
    await this.session.api.follow(`/v1/conversations/${this.id}/events`, signal, hear).catch(() => {});
    if (this.following === following) this.following = undefined;
  }
}
