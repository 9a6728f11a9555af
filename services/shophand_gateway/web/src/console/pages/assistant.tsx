import { BookUser, Sparkles, SquarePen } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { Composer, Suggestions } from "../../core/Composer";
import { Memory } from "../../core/Memory";
import { DemoNotice } from "../../core/parts";
import { Thread } from "../../core/Thread";
import { useDesk } from "../desk";
import { CloseButton, Modal, TitleBar } from "../layout";
import { definePage } from "../pages";

const OPENERS = ["Morning digest", "Chart sales for the last 30 days", "What is low on stock?"];
const DEMO_OPENER = "Cut the price of the Weekender Dome Tent by 10%";

function View() {
  const { chat, me } = useDesk();
  const [remembering, setRemembering] = useState(false);
  useEffect(() => {
    chat.watch(true);
    return () => chat.watch(false);
  }, [chat]);
  return (
    <>
      <TitleBar title="Assistant">
        <button class="btn btn-ghost btn-sm" onClick={() => setRemembering(true)}>
          <BookUser size={16} /> Memory
        </button>
        <button class="btn btn-sm" onClick={() => chat.startAgain()}>
          <SquarePen size={16} /> New chat
        </button>
      </TitleBar>
      <DemoNotice />
      <Thread chat={chat}>
        <div class="my-auto space-y-4 py-8">
          <span class="bg-primary text-primary-content grid size-11 place-items-center rounded-full">
            <Sparkles size={22} />
          </span>
          <h2 class="text-3xl font-semibold tracking-tight">What shall we look at?</h2>
          <p class="text-muted">
            Ask about sales, stock and campaigns, or ask for a change. Changes go through your shop’s approval
            rules.
          </p>
          <Suggestions texts={me.dev && me.shop === "demo" ? [DEMO_OPENER, ...OPENERS] : OPENERS} />
        </div>
      </Thread>
      <Composer chat={chat} hint="Ask about your shop…" />
      {remembering && (
        <Modal title="What you remember about me" onClose={() => setRemembering(false)}>
          <Memory />
          <div class="modal-action">
            <CloseButton>Close</CloseButton>
          </div>
        </Modal>
      )}
    </>
  );
}

definePage({ path: "assistant", title: "Assistant", Icon: Sparkles, order: 10, View });
