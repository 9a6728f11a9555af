import { LogOut, Store } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { useDesk } from "./desk";
import { pagesFor, route } from "./pages";

const ENTRY =
  "rounded-field flex flex-none items-center gap-2.5 px-3 py-2 text-sm font-medium -outline-offset-2";

export function Shell({ signOut }: { signOut(): void }) {
  const { me } = useDesk();
  const pages = pagesFor(me);
  const [path, item] = route.value;
  const page = pages.find((it) => it.path === path) ?? pages[0];
  useEffect(() => void (document.title = `${page.title} · ${me.shop_name}`), [page]);
  return (
    <div class="flex h-dvh max-md:flex-col">
      <header class="bg-base-200 grid flex-none grid-cols-[1fr_auto] gap-x-2 gap-y-2 p-3 max-md:border-b md:flex md:w-60 md:flex-col md:gap-y-5 md:border-e">
        <div class="flex min-w-0 items-center gap-2.5 px-1 md:pt-2">
          <img src="/icon.svg" alt="" class="size-9" />
          <div class="min-w-0 leading-tight">
            <p class="truncate text-sm font-semibold">{me.shop_name}</p>
            <p class="text-muted truncate text-xs">Signed in as {me.actor.id}</p>
          </div>
        </div>
        <nav
          aria-label="Console"
          class="col-span-2 flex gap-1 overflow-x-auto max-md:order-last md:flex-1 md:flex-col"
        >
          {pages.map(({ path, title, Icon, Badge }) => (
            <a
              key={path}
              href={`#/${path}`}
              aria-current={path === page.path ? "page" : undefined}
              class={`${ENTRY} text-muted hover:text-base-content aria-[current]:bg-base-100 aria-[current]:text-primary relative aria-[current]:shadow-xs`}
            >
              <Icon size={18} class="max-sm:hidden" />
              <span class="flex-1">{title}</span>
              {Badge && <Badge />}
            </a>
          ))}
        </nav>
        <div class="text-muted flex md:flex-col">
          {me.dev && (
            <a href="/" class={`${ENTRY} hover:text-base-content`}>
              <Store size={18} /> <span class="max-md:sr-only">View the shop</span>
            </a>
          )}
          <button class={`${ENTRY} hover:text-base-content cursor-pointer`} onClick={signOut}>
            <LogOut size={18} /> <span class="max-md:sr-only">Sign out</span>
          </button>
        </div>
      </header>
      <main class="relative flex min-h-0 min-w-0 flex-1 flex-col">
        <page.View item={item} />
      </main>
    </div>
  );
}
