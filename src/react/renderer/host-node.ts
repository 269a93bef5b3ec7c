/** The type of June's only host element. */
export const HOST_TYPE = "june";

/** The prop of a host element that the renderer itself acts on. */
export interface RendererProps {
  /**
   * Called before each commit that changes something inside the element. `content` is in tree order:
   * the closest host nodes, and what each bookkeeping effect is first about, of the components above them.
   * `suspended` is whether the first `<Suspense>` among those shows its fallback.
   */
  readonly onCommit?: (content: readonly unknown[], suspended: boolean) => void;
}

/** A node of the rendered tree. Children are a linked list, as one parent may have 100,000. */
export class HostNode<Props = RendererProps> {
  props: Props;
  #parent: HostNode<Props> | undefined;
  #previous: HostNode<Props> | undefined;
  #next: HostNode<Props> | undefined;
  #first: HostNode<Props> | undefined;
  #last: HostNode<Props> | undefined;

  constructor(props: Props) {
    this.props = props;
  }

  get isLeaf(): boolean {
    return this.#first === undefined;
  }

  children(): HostNode<Props>[] {
    const children: HostNode<Props>[] = [];
    for (let child = this.#first; child; child = child.#next) children.push(child);
    return children;
  }

  /** Adds or moves `child`, to the end unless it goes `before` another. */
  insert(child: HostNode<Props>, before?: HostNode<Props>): void {
    child.detach();
    child.#parent = this;
    this.#link(before ? before.#previous : this.#last, child);
    this.#link(child, before);
  }

  detach(): void {
    if (this.#parent) this.#parent.#link(this.#previous, this.#next);
    this.#parent = this.#previous = this.#next = undefined;
  }

  #link(left: HostNode<Props> | undefined, right: HostNode<Props> | undefined): void {
    if (left) left.#next = right;
    else this.#first = right;
    if (right) right.#previous = left;
    else this.#last = left;
  }
}
