import { Component, type ReactNode } from "react";
import { isThenable } from "../../core/data/promises.js";
import type { OwnInstance } from "../renderer/effects.js";

class Boxed extends Error {}

/** What to throw in a render. React would take a failure that has a `then` for a suspension. */
export function box(error: unknown): unknown {
  return isThenable(error) ? new Boxed("A step failed.", { cause: error }) : error;
}

export function unbox(thrown: unknown): unknown {
  return thrown instanceof Boxed ? thrown.cause : thrown;
}

interface ErrorBoundaryProps {
  readonly onCatch: (error: unknown) => void;
  readonly children?: ReactNode;
}

/**
 * Reports the first error below it, and renders nothing from then on. A fallback belongs outside:
 * in here, its own failure would be caught again, without end.
 */
export class ErrorBoundary
  extends Component<ErrorBoundaryProps, { readonly failed: boolean }>
  implements OwnInstance
{
  override state = { failed: false };
  #reported = false;

  static getDerivedStateFromError(): { failed: boolean } {
    return { failed: true };
  }

  get acts(): boolean {
    return this.state.failed;
  }

  override componentDidCatch(error: unknown): void {
    if (!this.#reported) this.props.onCatch(unbox(error));
    this.#reported = true;
  }

  override render(): ReactNode {
    return this.state.failed ? null : this.props.children;
  }
}
