import { demoSignIn } from "../core/demo";
import { useAction } from "../core/hooks";
import { Problem } from "../core/parts";

export function SignIn({
  signIn,
  problem,
}: {
  signIn(token: string | true): Promise<void>;
  problem?: string;
}) {
  const { error, run } = useAction();
  return (
    <main class="bg-base-200 grid min-h-dvh place-items-center p-4">
      <div class="panel w-full max-w-sm space-y-5 p-8 shadow-sm">
        <img src="/icon.svg" alt="" class="size-11" />
        <div>
          <h1 class="text-2xl font-semibold tracking-tight">Shophand console</h1>
          <p class="text-muted mt-1 text-sm">Ask about your shop, and approve what changes in it.</p>
        </div>
        <Problem>{error ?? problem}</Problem>
        {demoSignIn && (
          <button class="btn btn-primary w-full" onClick={() => run(() => signIn(true))}>
            Sign in as demo staff
          </button>
        )}
        <form
          method="post"
          class="space-y-3 border-t pt-5"
          onSubmit={(event) => {
            event.preventDefault();
            const { value } = event.currentTarget.querySelector("input")!;
            run(() => signIn(value.trim()));
          }}
        >
          <label class="block space-y-1.5 text-sm font-medium">
            <span>Staff token</span>
            {/* It has no name, so no submission of this form can carry it. */}
            <input
              required
              type="password"
              autocomplete="off"
              pattern="\s*[\w.\-]+\s*"
              title="A JWT: letters, digits and . _ -"
              class="input mt-1.5 w-full"
            />
          </label>
          <button class={`btn w-full ${demoSignIn ? "" : "btn-primary"}`}>Sign in with token</button>
          <p class="text-muted text-xs">
            Your shop issues it. For a trial, run{" "}
            <code class="whitespace-nowrap">shophand token --as staff:NAME</code>.
          </p>
        </form>
      </div>
    </main>
  );
}
