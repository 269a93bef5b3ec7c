import { StoreError } from "../../core/data/errors.js";
import { loadPeers } from "../../core/data/peers.js";

/** The version of the tables, which SQLite and Postgres share. */
export const SCHEMA_VERSION = 1;

/** Refuses tables that a later June has written. */
export function checkSchemaVersion(version: number, storage: string): void {
  if (version === SCHEMA_VERSION) return;
  throw new StoreError(
    `Could not use ${storage}: it has schema version ${version}, and this June reads version ` +
      `${SCHEMA_VERSION}. It was left as it is. Upgrade June.`,
  );
}

/** Loads a database driver, which only those who use its store have to install. */
export async function loadDriver<T>(name: string, load: () => Promise<{ default: T }>): Promise<T> {
  return (await loadPeers("This store", name, load)).default;
}

/** The `code` that drivers put on their errors. */
export function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | undefined)?.code);
}
