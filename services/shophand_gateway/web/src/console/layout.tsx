// The pieces that console pages are made of.
import { ArrowLeft, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

type Children = { children?: ComponentChildren };

export const TitleBar = ({ title, children }: { title: string } & Children) => (
  <div class="flex min-h-16 flex-none flex-wrap items-center gap-2 border-b px-4 py-2 md:px-6">
    <h1 class="flex-1 text-lg font-semibold tracking-tight">{title}</h1>
    {children}
  </div>
);

export const Empty = ({ Icon, children }: { Icon: LucideIcon } & Children) => (
  <div class="text-muted m-auto flex max-w-xs flex-col items-center gap-3 px-6 py-14 text-center text-sm">
    <Icon size={32} strokeWidth={1.25} />
    <p>{children}</p>
  </div>
);

/** A list and one of its items: side by side, or on a narrow screen one at a time. */
export function Split(props: { back: string; item?: string; list: ComponentChildren } & Children) {
  const detail = useRef<HTMLElement>(null);
  useEffect(() => void (props.item && detail.current!.focus()), [props.item]);
  return (
    <div class="flex min-h-0 flex-1">
      <div
        class={`relative flex w-full flex-col overflow-y-auto lg:w-88 lg:flex-none lg:border-e ${props.item ? "max-lg:hidden" : ""}`}
      >
        {props.list}
      </div>
      <section
        key={props.item}
        ref={detail}
        tabIndex={0}
        aria-label="Details"
        class={`relative flex min-w-0 flex-1 flex-col overflow-y-auto p-4 -outline-offset-2 md:p-8 ${props.item ? "" : "max-lg:hidden"}`}
      >
        <a href={props.back} class="btn btn-ghost btn-sm -ms-2 mb-3 self-start lg:hidden">
          <ArrowLeft size={16} /> Back to the list
        </a>
        {props.children}
      </section>
    </div>
  );
}

export const Row = (
  props: { href: string; current: boolean; title: string; aside?: ComponentChildren } & Children,
) => (
  <li class="border-b">
    <a
      href={props.href}
      aria-current={props.current || undefined}
      class="hover:bg-base-200 aria-[current]:border-primary aria-[current]:bg-primary/6 block space-y-1 border-s-3 border-transparent px-4 py-3 -outline-offset-2 md:px-5"
    >
      <span class="flex items-start justify-between gap-3">
        <span class="line-clamp-2 text-sm font-medium wrap-anywhere">{props.title}</span>
        {props.aside}
      </span>
      <span class="text-muted block truncate text-xs">{props.children}</span>
    </a>
  </li>
);

export const Figures = ({ figures }: { figures: [string, ComponentChildren][] }) => (
  <dl class="grid grid-cols-2 gap-3 sm:auto-cols-fr sm:grid-flow-col sm:grid-cols-none">
    {figures.map(([name, value]) => (
      <div class="rounded-box bg-base-200 px-4 py-3 max-sm:last:odd:col-span-2">
        <dt class="text-muted text-xs">{name}</dt>
        <dd class="mt-0.5 font-semibold">{value}</dd>
      </div>
    ))}
  </dl>
);

export const Section = ({ title, children }: { title: string } & Children) => (
  <div class="space-y-2">
    <h3 class="text-sm font-semibold">{title}</h3>
    {children}
  </div>
);

/** A modal dialog that is open for as long as it is rendered. */
export function Modal({ title, onClose, children }: { title: string; onClose(): void } & Children) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current!.showModal(), []);
  return (
    <dialog ref={dialog} class="modal" aria-label={title} onClose={onClose}>
      <div class="modal-box space-y-4">
        <h2 class="text-lg font-semibold">{title}</h2>
        {children}
      </div>
    </dialog>
  );
}

export const CloseButton = ({ children }: Children) => (
  <button type="button" class="btn" onClick={(event) => event.currentTarget.closest("dialog")!.close()}>
    {children}
  </button>
);
