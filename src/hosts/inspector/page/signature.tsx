import type { VNode } from "preact";

const KEY = "june.by";

/** The `by` of the decisions that are made on this page. */
export function signature(): string | undefined {
  return localStorage.getItem(KEY)?.trim() || undefined;
}

export function Signature(): VNode {
  return (
    <label class="signature quiet">
      Decide as
      <input
        placeholder="Your name"
        defaultValue={signature()}
        onInput={(event) => localStorage.setItem(KEY, event.currentTarget.value)}
      />
    </label>
  );
}
