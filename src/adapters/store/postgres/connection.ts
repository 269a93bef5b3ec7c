import type Pg from "pg";
import type { Watchdog } from "./watchdog.js";

const KEEP_ALIVE_MS = 10_000;

/** Runs one statement, and gives its rows. */
export type Query = <Row>(text: string, values?: unknown[]) => Promise<Row[]>;

/** A client of pg's that never waits for ever. */
export interface Connection extends Pg.Client {
  /** Use it in place of `query`, which is not watched. A statement with a `name` is planned only once. */
  readonly run: <Row>(text: string, values?: unknown[], name?: string) => Promise<Row[]>;
}

/** A class, since that is what pg's pool makes its connections from. */
export function connectionClass(
  pg: typeof Pg,
  connectionString: string,
  watchdog: Watchdog,
): new () => Connection {
  return class extends pg.Client {
    constructor() {
      super({
        connectionString,
        keepAlive: true,
        keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
        fallback_application_name: "june",
      });
      // A dropped connection fails the query that meets it, and must not end the process.
      this.on("error", () => {});
      // After its goodbye, pg would wait for the other side to close, which a silent one never does.
      this.once("connect", () => {
        const { stream } = this.connection;
        stream.once("finish", () => stream.destroy());
      });
    }

    readonly run: Connection["run"] = async <Row>(
      text: string,
      values?: unknown[],
      name?: string,
    ) =>
      (await watchdog.watch(this, this.query({ text, values, name }), sizeOf(values)))
        .rows as Row[];

    override connect(): Promise<Pg.Client>;
    override connect(callback: (error: Error) => void): void;
    override connect(callback?: (error: Error) => void): Promise<Pg.Client> | void {
      const connected = watchdog.connect(this, () => super.connect());
      if (callback === undefined) return connected;
      connected.then(() => (callback as () => void)(), callback);
    }
  };
}

/** About how many bytes a parameter takes. */
function sizeOf(value: unknown): number {
  if (Array.isArray(value)) return value.reduce((sum: number, it) => sum + sizeOf(it), 0);
  return typeof value === "string" ? Buffer.byteLength(value) : 0;
}
