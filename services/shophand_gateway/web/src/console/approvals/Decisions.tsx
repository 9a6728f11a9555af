import { CalendarClock, Check, Undo2 } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Change } from "../../core/changes";
import { useAction } from "../../core/hooks";
import { Problem } from "../../core/parts";
import { may } from "../../core/session";
import { useDesk } from "../desk";
import { CloseButton, Modal } from "../layout";

/** The decisions that ask for something first. */
const QUESTIONS = {
  reject: { title: "Reject this change", label: "Reason", button: "Reject change" },
  undo: { title: "Undo this change", label: "Reason", button: "Stage the undo" },
  schedule: { title: "Schedule this change", label: "Apply at", button: "Approve and schedule" },
};

export function Decisions({ change, canUndo }: { change: Change; canUndo: boolean }) {
  const { changes, me } = useDesk();
  const [asking, ask] = useState<keyof typeof QUESTIONS>();
  const { busy, error, run } = useAction();
  const { id, digest, status, needs, approvals } = change;
  const decide = (action: string, body: object) =>
    run(async () => {
      const result = await changes.decide(id, action, { digest, ...body });
      ask(undefined);
      // The buttons are about to go, and the keyboard must not fall back to the top of the page.
      const details = document.querySelector<HTMLElement>("section[aria-label=Details]");
      details?.focus();
      details?.scrollTo(0, 0);
      if (result.id !== id) location.hash = `#/approvals/${result.id}`;
    });
  const answer = (value: string) =>
    asking === "schedule"
      ? decide("approve", { apply_at: new Date(value).toISOString() })
      : decide(asking!, { reason: value });

  const waiting = ["pending", "approved", "scheduled"].includes(status);
  const approver = may(me.actor, needs.role);
  const mine = approvals.some(({ by }) => by.role === "staff" && by.id === me.actor.id);
  const approves = waiting && approver && (status !== "pending" || (needs.approvers > 0 && !mine));
  const lastWord = !needs.confirmation && approvals.length + 1 >= needs.approvers;
  const question = asking && QUESTIONS[asking];
  return (
    <div class="space-y-3" aria-busy={busy}>
      {!asking && <Problem>{error}</Problem>}
      <div class="flex flex-wrap gap-2 empty:hidden">
        {approves && status !== "scheduled" && (
          <button class="btn btn-primary" onClick={() => decide("approve", { apply: true })}>
            <Check size={16} />{" "}
            {status === "approved" ? "Apply now" : lastWord ? "Approve and apply" : "Approve"}
          </button>
        )}
        {approves && (
          <button class="btn" onClick={() => ask("schedule")}>
            <CalendarClock size={16} /> {status === "scheduled" ? "Reschedule" : "Schedule"}
          </button>
        )}
        {waiting && approver && (
          <button class="btn text-error" onClick={() => ask("reject")}>
            Reject
          </button>
        )}
        {canUndo && ["applied", "partly_applied"].includes(status) && (
          <button class="btn" onClick={() => ask("undo")}>
            <Undo2 size={16} /> Undo
          </button>
        )}
        {status === "outcome_unknown" && approver && (
          <>
            <p class="w-full text-sm">Look in the shop’s own system, then record what you found.</p>
            <button class="btn" onClick={() => decide("settle", { applied: true })}>
              It was applied
            </button>
            <button class="btn" onClick={() => decide("settle", { applied: false })}>
              It was not applied
            </button>
          </>
        )}
        {waiting && !approver && (
          <p class="text-muted text-sm">Approving this needs the permission “{needs.role}”.</p>
        )}
      </div>
      {question && (
        <Modal title={question.title} onClose={() => ask(undefined)}>
          <form
            class="space-y-4"
            onSubmit={(event) => {
              event.preventDefault();
              answer(new FormData(event.currentTarget).get("answer") as string);
            }}
          >
            <label class="block text-sm font-medium">
              {question.label}
              {asking === "schedule" ? (
                <input
                  required
                  name="answer"
                  type="datetime-local"
                  max="9999-12-31T00:00"
                  class="input mt-1.5 w-full"
                />
              ) : (
                <textarea
                  required={asking === "reject"}
                  name="answer"
                  maxLength={1000}
                  class="textarea mt-1.5 w-full font-normal"
                />
              )}
            </label>
            <p class="text-muted text-sm empty:hidden">
              {asking === "schedule" &&
                `In your time zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`}
              {asking === "undo" && "The undo is a new change, and needs approval like any other."}
            </p>
            <Problem>{error}</Problem>
            <div class="modal-action">
              <CloseButton>Cancel</CloseButton>
              <button class={`btn ${asking === "reject" ? "btn-error" : "btn-primary"}`}>
                {question.button}
              </button>
            </div>
          </form>
        </Modal>
      )}
    </div>
  );
}
