// A local variable holds either code, which is followed, or an input, which is the key's business.
// Following them all would tie a step to the steps whose results it uses.
import type { Variable } from "eslint-scope";
import { definitionOf, type Module } from "./module.js";
import { contains, isFunction, nameOf, type Node, nodesIn } from "./syntax.js";

/** Whether a variable is at the top level, or is a function, a class or a constant of fixed value. */
export function isFollowed(
  variable: Variable,
  module: Module,
  seen = new Set<Variable>(),
): boolean {
  if (variable.scope.type === "module" || seen.has(variable)) return true;
  const definition = definitionOf(variable);
  if (definition === undefined || isReassigned(variable)) return false;
  if (definition.type !== "VariableDeclarator") return definition.type !== "CatchClause";
  const value = definition.init as Node | null;
  if (value === null) return false;
  if (isFunction(value) || value.type === "ClassExpression") return true;

  seen.add(variable);
  return nodesIn(definition).every((node) => {
    const used = module.variableOf(node);
    if (used === undefined) return !bringsInput(node);
    return isDeclaredIn(definition, used) || isFollowed(used, module, seen);
  });
}

export function isDeclaredIn(node: Node, variable: Variable): boolean {
  // `arguments` has no identifier, and belongs to its function.
  return contains(node, (variable.identifiers[0] ?? variable.scope.block) as unknown as Node);
}

export function isReassigned({ references }: Variable): boolean {
  return references.some((reference) => reference.isWrite() && !reference.init);
}

/** Whether an identifier is the `f` of `f()`, `f.call()` or `f.apply()`, or a template's tag. */
export function isCalled(identifier: Node, module: Module): boolean {
  const parent = module.parentOf(identifier);
  if (parent?.type === "CallExpression") return parent.callee === identifier;
  if (parent?.tag === identifier) return true;
  return parent?.object === identifier && /^(call|apply)$/.test(nameOf(parent.property));
}

function bringsInput(node: Node): boolean {
  if (node.type !== "CallExpression") return /^(Await|Yield|This)Expression$/.test(node.type);
  const callee = node.callee as Node;
  const { name } = (callee.property ?? callee) as Node;
  return /^use([A-Z]|$)/.test(String(name));
}
