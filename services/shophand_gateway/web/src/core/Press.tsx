import { useHost } from "./host";

export interface Button {
  label: string;
  tool: string;
  input: object;
}

/** A button that the server described. `about` tells it from its neighbours for a screen reader. */
export function Press({ button, about }: { button?: Button | null; about?: string }) {
  const { press } = useHost();
  if (!button) return null;
  return (
    <button
      class="btn btn-sm"
      aria-label={about && `${button.label}: ${about}`}
      onClick={() => press(button.tool, button.input)}
    >
      {button.label}
    </button>
  );
}
