// Under the react-server condition, "react" has no state, effects or context, so June runs on a
// copy of the ordinary one. "imports" in package.json chooses between the two.
import { cpSync, readFileSync, writeFileSync } from "node:fs";

const PACKAGES = ["react", "react-reconciler", "scheduler"];
const REQUIRE_OF_PACKAGE = new RegExp(`require\\("(${PACKAGES.join("|")})"\\)`, "g");

/** Keeps the files apart, so that an app's bundler still drops the build that it doesn't need. */
export function copyReact(folder) {
  for (const name of PACKAGES) {
    const builds = [`cjs/${name}.development.js`, `cjs/${name}.production.js`];
    for (const file of ["LICENSE", "index.js", ...builds]) {
      cpSync(`node_modules/${name}/${file}`, `${folder}/${name}/${file}`);
    }
    for (const path of builds.map((file) => `${folder}/${name}/${file}`)) {
      const code = readFileSync(path, "utf8");
      writeFileSync(path, code.replace(REQUIRE_OF_PACKAGE, 'require("../../$1/index.js")'));
    }
  }
  writeFileSync(`${folder}/package.json`, '{ "type": "commonjs" }\n');
}

/** An esbuild plugin that sends June's imports of React through that choice. */
export const switchableReact = {
  name: "switchable-react",
  setup(build) {
    build.onResolve({ filter: /^react(-reconciler)?$/ }, ({ path }) => ({
      path: `#${path}`,
      external: true,
    }));
    build.onResolve({ filter: /^#installed-react$/ }, () => ({ path: "react", external: true }));
  },
};
