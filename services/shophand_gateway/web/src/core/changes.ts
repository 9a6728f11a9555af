import { signal } from "@preact/signals";
import type { Api } from "./api";
import type { Money } from "./locale";
import type { Actor } from "./session";

export type Value = Money | string | number | boolean | null | undefined;

export interface Line {
  label: string;
  field: string;
  before?: Value;
  after?: Value;
  refund?: Money;
  charge?: Money;
  facts?: { cost?: Money; floor?: Money; lowest?: Money; units?: number };
}

export interface Change {
  id: string;
  kind: string;
  status: string;
  revision: number;
  digest: string;
  title: string;
  note?: string;
  reason: string;
  asker: Actor;
  conversation?: string;
  lines: Line[];
  line_count: number;
  impact?: Money;
  needs: { confirmation: boolean; approvers: number; role: string; automatic: boolean };
  approvals: { by: Actor; at: string }[];
  conflicts: string[];
  undoes?: string;
  created_at: string;
  updated_at: string;
  expires_at: string;
  apply_at?: string;
  closed_by?: Actor;
  problem?: { code: string; message: string };
  results: { label: string; field: string; message: string }[];
}

/** The newest copy seen of each change, so that every card and list shows the same status. */
export class Changes {
  readonly known = signal(new Map<string, Change>());

  constructor(private api: Api) {}

  learn(...changes: Change[]) {
    const known = new Map(this.known.value);
    for (const change of changes) {
      if (change.revision >= (known.get(change.id)?.revision ?? 0)) known.set(change.id, change);
    }
    this.known.value = known;
  }

  async refresh(id: string) {
    this.learn(await this.api.json<Change>(`/v1/changes/${id}?brief=true`));
  }

  /** `digest` must be that of the copy which the person was shown. */
  async decide(id: string, action: string, body: { digest: string; [more: string]: unknown }) {
    const change = await this.api.json<Change>(`/v1/changes/${id}/${action}`, { body });
    this.learn(change);
    return change;
  }
}
