import { Api } from "./api";

/** Whether anyone may sign in as the demo's people: under `shophand dev`, on the built-in shop. */
export const demoSignIn = document.documentElement.dataset.demo === "true";

export const demoToken = async (role: "shopper" | "staff") =>
  (await new Api(location.origin).json<{ token: string }>("/v1/demo-tokens", { body: { role } })).token;
