import { BookUser, Sparkles, SquarePen } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { Api, bearer } from "../../core/api";
import { Composer, Suggestions } from "../../core/Composer";
import { demoToken, demoSignIn } from "../../core/demo";
import { useLoaded } from "../../core/hooks";
import { Memory } from "../../core/Memory";
import { DemoNotice } from "../../core/parts";
import { Thread } from "../../core/Thread";
import { useDesk } from "../desk";
import { CloseButton, Modal, TitleBar } from "../layout";
import { definePage } from "../pages";

const OPENERS = ["Morning digest", "Chart sales for the last 30 days", "What is low on stock?"];
const DEMO_PRODUCT = "Weekender Dome Tent";

/** A first change to try, unless the demo's catalog has been replaced. */
async function demoOpeners() {
  const shopper = new Api(location.origin, async () => bearer(await demoToken("shopper")));
  const { products } = await shopper.json<{ products: { title: string }[] }>(
    `/v1/products?query=${DEMO_PRODUCT}`,
  );
  return products.some(({ title }) => title === DEMO_PRODUCT)
    ? [`Cut the price of the ${DEMO_PRODUCT} by 10%`]
    : [];
}

function View() {
  const { chat, me } = useDesk();
  const retail = me.capabilities.includes("listings");
  const { value: demo = [] } = useLoaded(async () => (demoSignIn && retail ? demoOpeners() : []), []);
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
          <Suggestions texts={retail ? [...demo, ...OPENERS] : []} />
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
