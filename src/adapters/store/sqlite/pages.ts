import type { PageQuery } from "../../../core/ports/store-backend.js";
import type { Connection } from "./connection.js";
import { hasLabels } from "./labels.js";
import { type NumberedRun, RUN_COLUMNS, type RunColumns, toRun } from "./queries.js";
import { hasListIndexes, UPDATED_AT } from "./schema.js";

type Database = Pick<Connection, "all">;
type Test = [sql: string, value: string | number];

const HAS_LABEL = "EXISTS (SELECT 1 FROM labels WHERE label = ? AND run = number)";
/** Going over this many runs takes a few milliseconds. */
const FEW = 2000;

export function selectPage(db: Database, query: PageQuery): NumberedRun[] {
  const { status, dueBefore, updatedBefore, labels = [], newestFirst, after, limit = -1 } = query;
  if (labels.length > 0 && !hasLabels(db)) return [];
  const leading = leadingLabel(db, query);
  const order = leading === undefined ? "number" : "lead.run";
  const tests = [
    ["lead.label = ?", leading],
    ["status = ?", status],
    ["id LIKE ? ESCAPE '!'", query.idPart && `%${query.idPart.replace(/[!%_]/g, "!$&")}%`],
    ["wake_at <= ?", dueBefore],
    [`${UPDATED_AT} < ?`, updatedBefore],
    [`${order} ${newestFirst ? "<" : ">"} (SELECT number FROM runs WHERE id = ?)`, after],
    ...labels.filter((label) => label !== leading).map((label) => [HAS_LABEL, label]),
  ].filter((test): test is Test => test[1] !== undefined);
  const sql = `SELECT ${RUN_COLUMNS}
    FROM ${leading === undefined ? runsFor(db, query) : "labels lead CROSS JOIN runs ON number = lead.run"}
    WHERE ${tests.map(([test]) => test).join(" AND ") || "true"}
    ORDER BY ${order} ${newestFirst ? "DESC" : ""} LIMIT ?`;
  return db.all<RunColumns>(sql, [...tests.map(([, value]) => value), limit]).map(toRun);
}

/** The table is in the right order too, so SQLite would take that, and parse each run's details. */
function runsFor(db: Database, { status, updatedBefore }: PageQuery): string {
  const needsHint = status === undefined && updatedBefore !== undefined && hasListIndexes(db);
  return needsHint ? "runs INDEXED BY runs_listed" : "runs";
}

/**
 * The label whose runs to go over, unless an index of the runs gives fewer. SQLite cannot choose,
 * since it doesn't know which values are common.
 */
function leadingLabel(db: Database, query: PageQuery): string | undefined {
  const { status, dueBefore, updatedBefore, labels = [] } = query;
  if (labels.length === 0 || dueBefore !== undefined) return undefined;
  if (labels.length === 1 && status === undefined && updatedBefore === undefined) return labels[0];
  const areFew = (rows: string, value: string): boolean =>
    db.all(`SELECT 1 FROM ${rows} = ? LIMIT 1 OFFSET ${FEW}`, [value]).length === 0;
  if (status !== undefined && areFew("runs WHERE status", status)) return undefined;
  const rare = labels.find((label) => areFew("labels WHERE label", label));
  return rare ?? (updatedBefore === undefined ? labels[0] : undefined);
}
