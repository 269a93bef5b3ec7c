// React's private state in a tree of fibers, and in the render that is on the stack.
import * as React from "react";
import { isAsyncFunction } from "../../core/data/promises.js";
import { HostNode, type RendererProps } from "./host-node.js";
import InstalledReact from "#installed-react";

/** The fields of a fiber that June uses. */
export interface Fiber {
  readonly tag: number;
  readonly type: unknown;
  readonly stateNode: unknown;
  readonly ref: unknown;
  /** The priorities of the updates that it has yet to render. */
  readonly lanes: number;
  readonly pendingProps: { readonly mode?: unknown };
  readonly memoizedState: unknown;
  readonly updateQueue: { readonly lastEffect?: Effect | null } | null;
  /** The same fiber in the other tree: the one being rendered, or the one last committed. */
  readonly alternate: Fiber | null;
  readonly return: Fiber | null;
  child: Fiber | null;
  readonly sibling: Fiber | null;
}

/** One of a component's effects, which form a ring. */
interface Effect {
  readonly deps: readonly unknown[] | null;
  readonly next: Effect;
}

const SUSPENSE_TAG = 13;
const ACTIVITY_TAG = 31;

/** Visits `top` and what is below it in tree order, without recursion. `visit` says whether to go in. */
export function walk(top: Fiber | null, visit: (fiber: Fiber, depth: number) => boolean): void {
  const path: Fiber[] = [];
  let fiber = top;
  while (fiber) {
    if (visit(fiber, path.length) && fiber.child) {
      path.push(fiber);
      fiber = fiber.child;
      continue;
    }
    while (!fiber.sibling && path.length > 0) fiber = path.pop() as Fiber;
    fiber = fiber.sibling;
  }
}

/** Visits each fiber whose children the render under way has touched. It shares the rest with `current`. */
export function forEachChanged(current: Fiber, visit: (fiber: Fiber, depth: number) => void): void {
  walk(current.alternate, (fiber, depth) => {
    const isChanged = fiber.child !== fiber.alternate?.child;
    if (isChanged) visit(fiber, depth);
    return isChanged;
  });
}

export function isHiddenActivity({ tag, pendingProps }: Fiber): boolean {
  return tag === ACTIVITY_TAG && pendingProps.mode === "hidden";
}

/** Drops what was rendered below `fiber`, unless React takes it for granted that it has a child. */
export function cutOff(fiber: Fiber): void {
  if (fiber.tag !== SUSPENSE_TAG && fiber.tag !== ACTIVITY_TAG) fiber.child = null;
}

/** If `fiber` is a host element with an `onCommit`, calls that with its content. */
export function reportContent({ stateNode, child }: Fiber): void {
  if (stateNode instanceof HostNode) report((stateNode as HostNode).props, child);
}

function report({ onCommit }: RendererProps, top: Fiber | null): void {
  if (onCommit === undefined) return;
  const content: unknown[] = [];
  const addSubject = (dependencies: Effect["deps"]): boolean => !content.push(dependencies?.[1]);
  let suspense: Fiber | undefined;
  walk(top, (fiber) => {
    if (fiber.tag === SUSPENSE_TAG) suspense ??= fiber;
    const isHost = fiber.stateNode instanceof HostNode;
    if (isHost) content.push(fiber.stateNode);
    else someEffect(fiber, addSubject);
    return !isHost;
  });
  onCommit(content, suspense !== undefined && isShowingFallback(suspense));
}

/** Whether `test` holds for the dependencies of any of the fiber's effects, which it gets in order. */
export function someEffect(
  { updateQueue }: Fiber,
  test: (dependencies: Effect["deps"]) => boolean,
): boolean {
  const last = updateQueue?.lastEffect;
  for (let effect = last?.next; effect; effect = effect === last ? undefined : effect.next) {
    if (test(effect.deps)) return true;
  }
  return false;
}

/** Whether any `<Suspense>` shows its fallback. */
export function showsFallback(current: Fiber): boolean {
  return find(current, isShowingFallback) !== undefined;
}

function isShowingFallback({ tag, memoizedState }: Fiber): boolean {
  return tag === SUSPENSE_TAG && memoizedState !== null;
}

/** The name of an async component in the render that is on the stack, if it has one. */
export function asyncComponentIn(current: Fiber): string | undefined {
  const found = find(current.alternate, ({ type }) => isAsyncFunction(type));
  return (found?.type as { name: string } | undefined)?.name;
}

function find(top: Fiber | null, matches: (fiber: Fiber) => boolean): Fiber | undefined {
  let found: Fiber | undefined;
  walk(top, (fiber) => {
    if (found === undefined && matches(fiber)) found = fiber;
    return found === undefined;
  });
  return found;
}

/** A context's value for the render that is on the stack. June is a secondary renderer. */
export function currentValue<T>(context: React.Context<T>): T {
  return (context as unknown as { _currentValue2: T })._currentValue2;
}

type Internals = Record<string, { H: Partial<typeof React> | null } | undefined>;

const shared = (React as unknown as Internals)
  .__CLIENT_INTERNALS_DO_NOT_USE_OR_WARN_USERS_THEY_CANNOT_UPGRADE;

/**
 * Under the react-server condition June renders with its own copy of React. Giving both one
 * dispatcher makes the hooks that the installed one has, such as `use`, work in a workflow too.
 */
export function shareDispatcher(): void {
  const server = (InstalledReact as unknown as Internals)
    .__SERVER_INTERNALS_DO_NOT_USE_OR_WARN_USERS_THEY_CANNOT_UPGRADE;
  if (server === undefined) return;
  Object.defineProperty(shared, "H", {
    get: () => server.H,
    set(dispatcher: typeof server.H) {
      server.H = dispatcher;
    },
  });
}

/** False outside of any render, where a hook would log a warning and crash on null. */
export function canUseHooks(): boolean {
  // Between renders there is no dispatcher, or one whose hooks are all the same throwing function.
  return shared?.H?.useState !== shared?.H?.useEffect;
}
