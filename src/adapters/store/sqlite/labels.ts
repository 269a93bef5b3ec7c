import type { Connection } from "./connection.js";

/** SQLite gives a removed run's number to a new one. The trigger holds whichever June removes it. */
const SCHEMA = `
  CREATE TABLE june.labels (
    label TEXT NOT NULL,
    run INTEGER NOT NULL,
    PRIMARY KEY (label, run)
  ) WITHOUT ROWID;
  CREATE INDEX june.labels_of_run ON labels (run);
  CREATE TRIGGER june.labels_removed AFTER DELETE ON runs BEGIN
    DELETE FROM labels WHERE run = old.number;
  END;`;

export function hasLabels(db: Pick<Connection, "all">): boolean {
  return db.all("SELECT 1 FROM june.sqlite_schema WHERE name = 'labels'").length > 0;
}

/** Replaces the labels of a run. A file gets their table with its first labels. */
export function saveLabels(db: Connection, run: number, labels: readonly string[]): void {
  if (!hasLabels(db)) db.exec(SCHEMA);
  db.run("DELETE FROM labels WHERE run = ?", [run]);
  db.run("INSERT INTO labels SELECT value, ? FROM json_each(?)", [run, JSON.stringify(labels)]);
}
