import type { Variable } from "eslint-scope";
import { numberOf } from "../memo.js";
import { digestOf, type Part } from "../parts.js";
import { type Link, linkOf, memberOf, membersOf } from "./links.js";
import { isCalled, isDeclaredIn, isFollowed, isReassigned } from "./locals.js";
import type { Declaration } from "./module.js";
import type { Project } from "./project.js";
import { isNode, nameOf, type Node } from "./syntax.js";

/** A declaration by itself. Its digest has a number in place of each variable's name. */
export interface Outline {
  readonly part: Part;
  /** What it uses from outside, in the order of those numbers. */
  readonly uses: readonly (Declaration | Part)[];
  /** The identifiers by which it calls inputs, such as the parameter of a wrapper. */
  readonly calls: readonly Node[];
}

const POSITION_FIELDS = new Set(["start", "end", "range"]);

export function outlineOf({ module, node: root }: Declaration, project: Project): Outline {
  const variables = new Map<Variable, number>();
  const uses: (Declaration | Part)[] = [];
  const useNumbers = new Map<Node | string, number>();
  const calls: Node[] = [];

  function describe(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(describe);
    if (!isNode(value)) return value;
    const link = linkAt(value);
    if (link) return describeLink(link, new Set());
    const variable = module.variableOf(value);
    if (variable) return describeVariable(variable, value);
    const fields = Object.keys(value).filter((field) => !POSITION_FIELDS.has(field));
    return fields.toSorted().map((field) => [field, describe(value[field])]);
  }

  function describeVariable(variable: Variable, identifier: Node): unknown {
    const isInput = !isDeclaredIn(root, variable);
    // What a reassigned variable holds depends on when one looks.
    if (isInput && isCalled(identifier, module) && !isReassigned(variable)) calls.push(identifier);
    return [isInput ? "input" : "local", numberOf(variables, variable)];
  }

  function describeLink(link: Link, seen: Set<unknown>): unknown {
    if ("merged" in link) return link.merged.map((it) => describeLink(it, seen));
    if ("namespace" in link) {
      if (seen.has(link.namespace)) return "cycle";
      seen.add(link.namespace);
      return membersOf(link.namespace, project).map(([name, it]) => [name, describeLink(it, seen)]);
    }
    const number = numberOf(
      useNumbers,
      "part" in link ? link.part.file + link.part.name : link.node,
    );
    uses[number] = "part" in link ? link.part : link;
    return ["use", number, link.member];
  }

  /** What a node stands for, if that is code outside the declaration. */
  function linkAt(node: Node): Link | undefined {
    const specifier = specifierAt(node);
    if (specifier !== undefined) return { namespace: project.import(specifier, module) };
    if (node.type === "MemberExpression" && !node.computed) return memberAt(node);
    const variable = module.variableOf(node);
    const isCode = variable && !isDeclaredIn(root, variable) && isFollowed(variable, module);
    return isCode ? linkOf(variable, module, project) : undefined;
  }

  /** `helpers.parse` reaches that export alone. `import("./a.js").then` is no export. */
  function memberAt({ object, property }: Node): Link | undefined {
    const link = (object as Node).type === "ImportExpression" ? undefined : linkAt(object as Node);
    if (link === undefined || !("namespace" in link)) return undefined;
    return memberOf(link.namespace, nameOf(property), project);
  }

  const digest = digestOf(describe(root));
  return {
    part: { name: module.pathTo(root), file: module.file, digest },
    uses,
    calls,
  };
}

/** That of `import("./a.js")` or `require("./a.js")`. */
function specifierAt({ type, source, callee, arguments: given }: Node): string | undefined {
  const isRequire = type === "CallExpression" && (callee as Node).name === "require";
  if (type !== "ImportExpression" && !isRequire) return undefined;
  const argument = (source ?? (given as Node[])[0]) as Node | undefined;
  return argument?.kind === "string" ? nameOf(argument) : undefined;
}
