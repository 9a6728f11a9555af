import { Pencil, Trash2 } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { useAction, useLoaded } from "./hooks";
import { useHost } from "./host";
import { spelt, t } from "./locale";
import { Problem } from "./parts";

interface Fact {
  id: string;
  key: string;
  value: string;
  source: { quote: string; conversation?: string };
}

const focus = (field: HTMLInputElement | null) => field?.focus();

/** What is remembered about the person, which they can correct, delete or switch off. */
export function Memory() {
  const { api } = useHost();
  const [version, setVersion] = useState(0);
  const [editing, setEditing] = useState<string>();
  const top = useRef<HTMLDivElement>(null);
  const { value: memory, error } = useLoaded(
    () => api.json<{ state: string; facts: Fact[] }>("/v1/memory"),
    [version],
  );
  const action = useAction();
  const done = () => {
    setEditing(undefined);
    top.current?.focus();
  };
  const change = (method: string, path: string, body?: object) =>
    action.run(async () => {
      await api.json(`/v1/memory/${path}`, { method, body });
      setVersion(version + 1);
      if (method !== "PUT") done();
    });
  const nothing: Record<string, string> = {
    guest: t(
      "Nothing is remembered about guests. Sign in first.",
      "О гостях ничего не запоминается. Войдите.",
    ),
    off: t("This shop remembers nothing about you.", "Этот магазин ничего о вас не запоминает."),
  };
  return (
    <div ref={top} tabIndex={-1} class="space-y-3 text-sm wrap-anywhere outline-hidden">
      <Problem>{error ?? action.error}</Problem>
      {memory && !nothing[memory.state] && (
        <label class="rounded-box bg-base-200 flex items-center justify-between gap-4 p-3 font-medium">
          {t("Remember what I tell you", "Запоминать, что я рассказываю")}
          <input
            type="checkbox"
            role="switch"
            class="toggle toggle-primary"
            checked={memory.state === "on"}
            onChange={(event) => change("PUT", "consent", { remember: event.currentTarget.checked })}
          />
        </label>
      )}
      {memory?.facts.length === 0 && (
        <p class="text-muted py-6 text-center">
          {nothing[memory.state] ?? t("Nothing is remembered yet.", "Пока ничего не запомнено.")}
        </p>
      )}
      {memory?.facts.map(({ id, key, value, source }) => (
        <div key={id} class="panel p-3">
          <p class="text-muted text-xs">{spelt(key)}</p>
          {editing === id ? (
            <form
              class="mt-1 flex flex-wrap justify-end gap-2"
              onSubmit={(event) => {
                event.preventDefault();
                change("PATCH", `facts/${id}`, { value: new FormData(event.currentTarget).get("value") });
              }}
            >
              <input
                ref={focus}
                required
                name="value"
                class="input w-full"
                aria-label={spelt(key)}
                defaultValue={value}
              />
              <button type="button" class="btn btn-sm" onClick={done}>
                {t("Cancel", "Отмена")}
              </button>
              <button class="btn btn-sm btn-primary">{t("Save", "Сохранить")}</button>
            </form>
          ) : (
            <div class="flex items-start gap-1">
              <div class="flex-1">
                <p class="font-medium">{value}</p>
                {source.conversation && <q class="text-muted text-xs">{source.quote}</q>}
              </div>
              <button
                class="btn btn-ghost btn-sm btn-square"
                aria-label={`${t("Edit", "Изменить")}: ${spelt(key)}`}
                onClick={() => setEditing(id)}
              >
                <Pencil size={16} />
              </button>
              <button
                class="btn btn-ghost btn-sm btn-square"
                aria-label={`${t("Delete", "Удалить")}: ${spelt(key)}`}
                onClick={() => change("DELETE", `facts/${id}`)}
              >
                <Trash2 size={16} />
              </button>
            </div>
          )}
        </div>
      ))}
    </div>
  );
}
