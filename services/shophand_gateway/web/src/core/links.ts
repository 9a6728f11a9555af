/** An http(s) address, or nothing. A path belongs to the page that we are on. */
export function webLink(link?: string | null): URL | undefined {
  try {
    const url = new URL(link || "about:", location.href);
    if (/^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  } catch {}
}

/** The model's links may lead only to this page's host or to one that the shop lists. */
export function listedLink(link: string, hosts: string[]): string | undefined {
  const url = webLink(link);
  return url && [location.host, ...hosts].includes(url.host) ? url.href : undefined;
}

/** The gateway serves the demo's pictures, whichever page shows them. */
export const imageLink = (link: string | null | undefined, gateway: string) =>
  webLink(link?.startsWith("/shop/images/") ? gateway + link : link)?.href;
