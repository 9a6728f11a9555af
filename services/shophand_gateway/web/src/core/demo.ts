import { Api } from "./api";

/** Whether this page of ours is served by `shophand dev`. */
export const underDev = document.documentElement.dataset.dev === "true";

export const demoToken = async (role: "shopper" | "staff") =>
  (await new Api(location.origin).json<{ token: string }>("/v1/demo-tokens", { body: { role } })).token;
