// Follows a name to what it stands for, through any imports and re-exports.
import type { Variable } from "eslint-scope";
import type { Part } from "../parts.js";
import { type Declaration, definitionOf, Module } from "./module.js";
import type { Opaque, Project } from "./project.js";
import { contains, nameOf, type Node, nodesIn } from "./syntax.js";

/**
 * What a name stands for. `member` says which piece of it, where it is one of several. `merged` is
 * for a name that is declared more than once, as an enum, a namespace or a `var` can be.
 */
export type Link =
  | (Declaration & { readonly member?: number })
  | { readonly part: Part; readonly member: string }
  | { readonly namespace: Module | Opaque }
  | { readonly merged: readonly Link[] };

export function linkOf(variable: Variable, module: Module, project: Project): Link {
  const links = variable.defs.map(({ node }) =>
    linkTo(node as unknown as Node, variable, module, project),
  );
  return links.length === 1 ? (links[0] as Link) : { merged: links };
}

function linkTo(node: Node, variable: Variable, module: Module, project: Project): Link {
  if (node.type.startsWith("Import")) {
    const from = project.import(nameOf(module.parentOf(node)?.source), module);
    if (node.type === "ImportNamespaceSpecifier") return { namespace: from };
    return memberOf(from, node.imported ? nameOf(node.imported) : "default", project);
  }
  if (node.type !== "VariableDeclarator") return { module, node };
  const pattern = node.id as Node;
  if (pattern.type === "Identifier") return { module, node: (node.init as Node | null) ?? node };
  const member = nodesIn(pattern).findIndex((it) => module.variableOf(it) === variable);
  return { module, node, member };
}

export function memberOf(from: Module | Opaque, name: string, project: Project): Link {
  if (!(from instanceof Module)) return { part: from.part, member: `${from.entry} ${name}` };
  const link = exportsOf(from, project).get(name)?.();
  if (link) return link;
  // It is CommonJS, which has no exports to go by, or the name is from a package's `export *`.
  const [opaque] = starsOf(from, project).filter((it) => !(it instanceof Module));
  return opaque ? memberOf(opaque, name, project) : { module: from, node: from.program };
}

/** All that a module exports, by name, for code that uses it as a whole. */
export function membersOf(from: Module | Opaque, project: Project): [string, Link][] {
  const names = from instanceof Module ? [...exportsOf(from, project).keys()].toSorted() : [];
  return (names.length > 0 ? names : ["*"]).map((name) => [name, memberOf(from, name, project)]);
}

/** Each is linked on demand, so that a file which is not reached is not read. */
function exportsOf(module: Module, project: Project): Map<string, () => Link> {
  const modules = [module, ...starsOf(module, project)].filter((it) => it instanceof Module);
  // A module's own exports come last, and so win.
  return new Map(
    modules.toReversed().flatMap((it) =>
      statementsOf(it)
        .flatMap((statement) => exportedBy(statement, it, project))
        .filter(([name]) => it === module || name !== "default"),
    ),
  );
}

function exportedBy(statement: Node, module: Module, project: Project): [string, () => Link][] {
  const declaration = statement.declaration as Node | null;
  const from = (): Module | Opaque => project.import(nameOf(statement.source), module);
  const local = (variable: Variable | undefined): Link =>
    variable ? linkOf(variable, module, project) : { module, node: statement };

  switch (statement.type) {
    case "ExportAllDeclaration":
      return statement.exported
        ? [[nameOf(statement.exported), () => ({ namespace: from() })]]
        : [];
    case "ExportDefaultDeclaration": {
      if (declaration === null) return [];
      const variable = module.variableOf(declaration);
      return [["default", () => (variable ? local(variable) : { module, node: declaration })]];
    }
    case "ExportNamedDeclaration":
      if (declaration) {
        return module.topLevel
          .filter((it) => contains(declaration, definitionOf(it) as Node))
          .map((it) => [it.name, () => local(it)]);
      }
      return (statement.specifiers as Node[]).map((it) => [
        nameOf(it.exported),
        () =>
          statement.source
            ? memberOf(from(), nameOf(it.local), project)
            : local(module.variableOf(it.local as Node)),
      ]);
    default:
      return [];
  }
}

/** What a module passes on with `export *`, at any depth. */
function starsOf(module: Module, project: Project): (Module | Opaque)[] {
  const found = new Set<Module | Opaque>([module]);
  for (const it of found) {
    if (!(it instanceof Module)) continue;
    for (const { type, exported, source } of statementsOf(it)) {
      const isStar = type === "ExportAllDeclaration" && !exported;
      if (isStar) found.add(project.import(nameOf(source), it));
    }
  }
  return [...found].slice(1);
}

const statementsOf = ({ program }: Module): Node[] => program.body as Node[];
