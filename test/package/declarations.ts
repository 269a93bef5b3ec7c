// Reads the built declarations as a user's compiler does: from the entry points, and as far as they lead.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { SyntaxKind } from "typescript/ast";
import { API, SymbolFlags } from "typescript/sync";
import manifest from "../../package.json";

const root = fileURLToPath(new URL("../..", import.meta.url));
const dist = join(root, "dist");

const STATEMENTS = new Set([
  SyntaxKind.ClassDeclaration,
  SyntaxKind.FunctionDeclaration,
  SyntaxKind.InterfaceDeclaration,
  SyntaxKind.TypeAliasDeclaration,
  SyntaxKind.VariableDeclaration,
]);

/** The default of a type parameter is left out: the machine's is its private state. */
function identifiersIn(node, found = []) {
  if (node.kind === SyntaxKind.Identifier) found.push(node);
  node.forEachChild((child) => void (child === node.defaultType || identifiersIn(child, found)));
  return found;
}

/** A declaration without what is of no concern to a caller: comments, paths and destructuring. */
const textOf = (node) =>
  node
    .getText()
    .replace(/ *\/\*\*[^]*?\*\/\s*?\n|import\("\.[^"]*"\)\.|readonly (?=\w+\??:)/g, "")
    .replace(/\{[\w\s,.]+\}(?=\??:)/g, "_")
    .replace(/^(export )?(declare )?/, "")
    .replace(/\n \|/g, " |")
    .replaceAll("    ", "  ");

/** Each of June's declarations that is exported, or that an exported one refers to. */
export function readDeclarations() {
  const entries = Object.values(manifest.exports).flatMap(({ types }) =>
    types ? join(root, types) : [],
  );
  const api = new API({ cwd: root });
  try {
    const project = join(root, "test/package/tsconfig.dist.json");
    const [{ program, checker }] = api.createSnapshot({ openProjects: [project] }).getProjects();
    const targetOf = (it) => (it.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(it) : it);
    const exported = new Set(
      entries
        .map((file) => checker.getSymbolAtLocation(program.getSourceFile(file)))
        .flatMap((module) => checker.getExportsOfModule(module).map(targetOf)),
    );
    const reached = new Set(exported);
    const declarations = [];
    for (const symbol of reached) {
      const nodes = symbol.declarations
        .filter(({ path, kind }) => path.startsWith(dist) && STATEMENTS.has(kind))
        .map((handle) => handle.resolve());
      if (nodes.length === 0) continue;
      const text = nodes.map(textOf).join("\n");
      declarations.push({ name: symbol.name, isExported: exported.has(symbol), text });
      const used = checker.getSymbolAtLocation(nodes.flatMap((node) => identifiersIn(node)));
      for (const it of used) if (it) reached.add(targetOf(it));
    }
    return declarations.sort((a, b) => (`${a.name} ${a.text}` < `${b.name} ${b.text}` ? -1 : 1));
  } finally {
    api.close();
  }
}
