import { useEffect, useState } from "preact/hooks";

/** Runs one piece of work at a time, and keeps its failure as text. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  const run = async (work: () => Promise<unknown>) => {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await work();
      setState({});
    } catch (error) {
      setState({ error: (error as Error).message });
    }
  };
  return { ...state, run };
}

/** Loads again whenever `inputs` change. What was loaded before stays until the new answer is there. */
export function useLoaded<T>(load: () => Promise<T>, inputs: unknown[]) {
  const [state, setState] = useState<{ value?: T; error?: string }>({});
  useEffect(() => {
    let wanted = true;
    load().then(
      (value) => wanted && setState({ value }),
      (error) => wanted && setState({ error: error.message }),
    );
    return () => void (wanted = false);
  }, inputs);
  return state;
}
