import "all:../cards/common";
import "all:../cards/shopper";
import "all:../cards/staff";
import "all:./pages";
import { signal } from "@preact/signals";
import { render } from "preact";
import { demoToken, demoSignIn } from "../core/demo";
import { HostContext } from "../core/host";
import { setLocale } from "../core/locale";
import { tokenSession } from "../core/session";
import { tabStore } from "../core/storage";
import { type Desk, openDesk } from "./desk";
import { Shell } from "./Shell";
import { SignIn } from "./SignIn";

/** A pasted token, or true for the demo's staff member. It lasts as long as the tab. */
const KEPT = "staff";

const desk = signal<Desk | undefined>(undefined);
const state = signal<{ resuming?: boolean; problem?: string }>({});

function signOut(problem?: string) {
  tabStore.set(KEPT);
  desk.value?.close();
  desk.value = undefined;
  state.value = { problem };
}

async function signIn(given: string | true) {
  const renew = () => {
    if (given === true) return demoToken("staff");
    if (desk.value) signOut("Your token has expired. Sign in again.");
    return given;
  };
  const session = await tokenSession(location.origin, given === true ? await renew() : given, renew);
  if (session.me.actor.role !== "staff")
    throw new Error("This is a shopper’s token. The console is for staff.");
  tabStore.set(KEPT, given);
  desk.value = openDesk(session);
}

function Console() {
  if (!desk.value)
    return state.value.resuming ? null : <SignIn signIn={signIn} problem={state.value.problem} />;
  return (
    <HostContext.Provider value={desk.value}>
      <Shell signOut={() => signOut()} />
    </HostContext.Provider>
  );
}

setLocale("en");
const kept = tabStore.get<string | true>(KEPT);
if (kept && (kept !== true || demoSignIn)) {
  state.value = { resuming: true };
  signIn(kept).catch((error) => (state.value = { problem: error.message }));
}
render(<Console />, document.body.appendChild(document.createElement("div")));
