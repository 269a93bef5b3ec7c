import { errorInfo, UsageError } from "./errors.js";

/** Loads optional peers that `user` needs, or says what to do about them. */
export async function loadPeers<T extends object>(
  user: string,
  packages: string,
  load: () => Promise<T>,
): Promise<T> {
  const problem = `${user} could not load what it needs.`;
  const install = `Run: npm install ${packages}`;
  const loaded = await load().catch((cause: unknown) => {
    const [reason = ""] = errorInfo(cause).message.split("\n");
    const fix = /Cannot find (module|package)/.test(reason)
      ? install
      : "If this program is a bundle, leave packages out of it, as esbuild's --packages=external does.";
    throw new UsageError(`${problem} ${fix} (${reason})`, { cause });
  });
  if (isEmpty(loaded)) throw new UsageError(`${problem} ${install}`);
  return loaded;
}

/** Next.js's webpack gives an empty module in place of an optional peer that is missing. */
function isEmpty(module: object): boolean {
  const exported = "default" in module ? module.default : module;
  return typeof exported === "object" && Object.keys(exported ?? {}).length === 0;
}
