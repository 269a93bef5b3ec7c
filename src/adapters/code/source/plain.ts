// Takes out of a tree what has no effect when it runs: types, and the choices of a formatter.
import { isNode, nameOf, type Node, nodesIn } from "./syntax.js";

const IGNORED_FIELDS = new Set(
  [
    "abstract accessibility declare definite implements override readonly returnType",
    "superTypeArguments typeAnnotation typeArguments typeParameters",
    "closingElement directive raw selfClosing shorthand",
  ].flatMap((line) => line.split(" ")),
);
const TYPE_WRAPPER = /^TS((As|Satisfies|NonNull|Instantiation)Expression|TypeAssertion)$/;
const TYPE_ONLY = /^TS(Interface|TypeAlias|Declare|Abstract|IndexSignature)/;

/** A copy of a tree in plain JavaScript and JSX. Positions are kept. */
export function plain(node: Node): Node {
  if (TYPE_WRAPPER.test(node.type)) return plain(node.expression as Node);
  const copy: Record<string, unknown> = {};
  for (const field in node) if (!IGNORED_FIELDS.has(field)) copy[field] = plainField(node[field]);
  return respell(copy as Node);
}

function plainField(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((it) => !isNode(it) || runs(it)).map(plainField);
  if (!isNode(value)) return value;
  return runs(value) || value.type === "EmptyStatement" ? plain(value) : null;
}

function runs(node: Node): boolean {
  return !(
    TYPE_ONLY.test(node.type) ||
    node.type === "EmptyStatement" ||
    node.declare === true ||
    node.importKind === "type" ||
    node.exportKind === "type" ||
    (node.type === "Identifier" && node.name === "this" && node.typeAnnotation !== null) ||
    (isNode(node.value) && node.value.type === "TSEmptyBodyFunctionExpression")
  );
}

function respell(node: Node): Node {
  switch (node.type) {
    case "Identifier":
    case "ArrayPattern":
    case "ObjectPattern":
      return { ...node, optional: false };
    case "Property":
    case "PropertyDefinition":
    case "MethodDefinition":
      return {
        ...node,
        optional: false,
        key: node.computed ? node.key : unquoted(node.key as Node),
      };
    case "Literal":
      // JSON has no bigints, regular expressions or infinities.
      return { ...node, kind: typeof node.value, value: String(node.value) };
    case "JSXElement":
    case "JSXFragment":
      return { ...node, children: rendered(node.children as Node[]) };
    case "ExportNamedDeclaration":
      // The names of a namespace's exports are no mere variables.
      return { ...node, names: declaredBy(node.declaration as Node | null) };
    case "TSEnumMember":
      return { ...node, id: nameOf(node.id) };
    case "TSEnumDeclaration":
    case "TSModuleDeclaration":
      return asConstant(node);
    default:
      return node;
  }
}

function declaredBy(declaration: Node | null): string[] {
  const declarators = (declaration?.declarations ?? [declaration]) as (Node | null)[];
  const nodes = declarators.flatMap((it) => (isNode(it?.id) ? nodesIn(it.id) : []));
  return nodes.filter(({ type }) => type === "Identifier").map(nameOf);
}

function unquoted(key: Node): Node {
  const type = key.type === "PrivateIdentifier" ? key.type : "Identifier";
  return { type, start: key.start, end: key.end, name: nameOf(key) };
}

/** An enum or a namespace, as a declaration that the analysis of scopes understands. */
function asConstant({ id, body, start, end }: Node): Node {
  const { members, body: statements } = body as Node;
  const init = {
    type: "BlockStatement",
    start: (body as Node).start,
    end,
    body: members ?? statements,
  };
  const declarations = [{ type: "VariableDeclarator", start, end, id, init }];
  return { type: "VariableDeclaration", start, end, kind: "const", declarations };
}

/** Children as JSX renders them, however their lines are broken: each run of text is one string. */
function rendered(children: readonly Node[]): (Node | string)[] {
  const merged: (Node | string)[] = [];
  for (const child of children) {
    const text = textOf(child);
    if (text === undefined) merged.push(child);
    else if (typeof merged.at(-1) === "string") merged.push((merged.pop() as string) + text);
    else if (text !== "") merged.push(text);
  }
  return merged;
}

function textOf(child: Node): string | undefined {
  if (child.type === "JSXText") {
    const lines = (child.value as string).split(/[ \t]*[\r\n][ \t\r\n]*/);
    return lines.filter((line) => line !== "").join(" ");
  }
  const expression = child.expression as Node | undefined;
  if (expression?.type === "JSXEmptyExpression") return "";
  return expression?.kind === "string" ? (expression.value as string) : undefined;
}
