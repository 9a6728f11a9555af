import { useHost } from "../core/host";
import { t } from "../core/locale";
import { widget } from "./shop";

/** The page of a shop that has no catalog to browse: all that it does happens in the chat. */
export function Lobby() {
  const { me } = useHost();
  return (
    <section class="bg-primary text-primary-content space-y-4 rounded-3xl p-7 sm:p-12">
      <h1 class="text-3xl font-semibold tracking-tight sm:text-5xl">{t("Just ask.", "Просто спросите.")}</h1>
      <p class="max-w-lg opacity-90 sm:text-lg">
        {t("The assistant does everything here.", "Здесь всё делает помощник.")}{" "}
        {me.actor.guest && t("Sign in to use the demo account.", "Войдите, чтобы открыть демо-аккаунт.")}
      </p>
      <button
        class="btn bg-base-100 text-primary rounded-full border-0 outline-white"
        onClick={() => widget.ask(t("What can you do?", "Что ты умеешь?"))}
      >
        {t("What can you do?", "Что ты умеешь?")}
      </button>
    </section>
  );
}
