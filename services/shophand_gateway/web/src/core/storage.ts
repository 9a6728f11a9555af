/** Web storage as JSON. A browser that forbids it, or is full, only loses what would outlive the page. */
function shelf(name: "localStorage" | "sessionStorage") {
  return {
    get<T>(key: string): T | undefined {
      try {
        return JSON.parse(window[name].getItem(`shophand:${key}`)!) ?? undefined;
      } catch {}
    },
    set(key: string, value?: unknown) {
      try {
        if (value === undefined) window[name].removeItem(`shophand:${key}`);
        else window[name].setItem(`shophand:${key}`, JSON.stringify(value));
      } catch {}
    },
  };
}

export const browserStore = shelf("localStorage");
export const tabStore = shelf("sessionStorage");
