import { ClipboardCheck, Inbox } from "lucide-preact";
import { useState } from "preact/hooks";
import { StatusBadge } from "../../core/change-parts";
import type { Change } from "../../core/changes";
import { useLoaded } from "../../core/hooks";
import { moment, money } from "../../core/locale";
import { Problem } from "../../core/parts";
import { ChangeDetail } from "../approvals/ChangeDetail";
import { type ChangePage, NEEDS_STAFF, statusQuery, useDesk } from "../desk";
import { Empty, Row, Split, TitleBar } from "../layout";
import { definePage } from "../pages";

const TRAYS = {
  Inbox: { statuses: NEEDS_STAFF, empty: "Nothing is waiting. New requests appear here as they are made." },
  Scheduled: { statuses: ["scheduled"], empty: "Nothing is scheduled." },
  History: {
    statuses: ["pending", "applying", "applied", "partly_applied", "rejected", "expired", "stale", "failed"],
    empty: "No change has been decided yet.",
  },
};
type Tray = keyof typeof TRAYS;

/** A change that waits only for its shopper is no work for staff. */
function trayOf({ status, needs }: Change): Tray {
  if (status === "scheduled") return "Scheduled";
  return NEEDS_STAFF.includes(status) && (status !== "pending" || needs.approvers) ? "Inbox" : "History";
}

function useTray(tray: Tray) {
  return [...useDesk().changes.known.value.values()]
    .filter((change) => trayOf(change) === tray)
    .sort((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
}

function List({ tray, item }: { tray: Tray; item?: string }) {
  const { api, changes, connections, feedProblem } = useDesk();
  const [after, setAfter] = useState<string>();
  const { value: page, error } = useLoaded(async () => {
    const query = statusQuery(TRAYS[tray].statuses) + (after ? `&after=${encodeURIComponent(after)}` : "");
    const page = await api.json<ChangePage>(`/v1/changes?limit=50&${query}`);
    changes.learn(...page.changes);
    return page;
  }, [after, connections.value]);
  const shown = useTray(tray);
  return (
    <>
      <Problem>{error ?? feedProblem.value}</Problem>
      <ul aria-label={tray}>
        {shown.map(({ id, title, status, asker, created_at, impact }) => (
          <Row
            key={id}
            href={`#/approvals/${id}`}
            current={id === item}
            title={title}
            aside={<StatusBadge status={status} />}
          >
            {[asker.id, moment(created_at), impact && money(impact, "exceptZero")]
              .filter(Boolean)
              .join(" · ")}
          </Row>
        ))}
      </ul>
      {page && !shown.length && <Empty Icon={Inbox}>{TRAYS[tray].empty}</Empty>}
      {page?.next && (
        <button class="btn btn-sm m-4" onClick={() => setAfter(page.next)}>
          Show older
        </button>
      )}
    </>
  );
}

function View({ item }: { item?: string }) {
  const [tray, setTray] = useState<Tray>("Inbox");
  return (
    <>
      <TitleBar title="Approvals">
        <div class="bg-base-200 rounded-field flex gap-1 p-1">
          {(Object.keys(TRAYS) as Tray[]).map((name) => (
            <button
              aria-pressed={name === tray}
              class="btn btn-sm btn-ghost text-muted aria-pressed:bg-base-100 aria-pressed:text-base-content aria-pressed:shadow-xs"
              onClick={() => {
                setTray(name);
                location.hash = "#/approvals";
              }}
            >
              {name}
            </button>
          ))}
        </div>
      </TitleBar>
      <Split back="#/approvals" item={item} list={<List key={tray} tray={tray} item={item} />}>
        {item ? (
          <ChangeDetail id={item} />
        ) : (
          <Empty Icon={ClipboardCheck}>Choose a change to see what it would do.</Empty>
        )}
      </Split>
    </>
  );
}

function Badge() {
  const count = useTray("Inbox").length;
  return (
    <span aria-live="polite" aria-atomic="true" class="flex">
      {count > 0 && (
        <span class="badge badge-primary badge-sm px-1.5">
          {count > 99 ? "99+" : count}
          <span class="sr-only"> waiting</span>
        </span>
      )}
    </span>
  );
}

definePage({ path: "approvals", title: "Approvals", Icon: ClipboardCheck, order: 20, View, Badge });
