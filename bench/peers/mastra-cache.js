// It stands in for Mastra's own RedisServerCache with a `ttl` of a week, and needs no server.
// The response cache calls only `get` and `set`.
import { DatabaseSync } from "node:sqlite";
import { MastraServerCache } from "@mastra/core/cache";

export class SqliteCache extends MastraServerCache {
  constructor(file) {
    super({ name: "sqlite" });
    const db = new DatabaseSync(file);
    db.exec("create table if not exists cache (key primary key, json)");
    this.select = db.prepare("select json from cache where key = ?");
    this.insert = db.prepare("replace into cache values (?, ?)");
  }

  async get(key) {
    const row = this.select.get(key);
    return row && JSON.parse(row.json);
  }

  async set(key, value) {
    this.insert.run(key, JSON.stringify(value));
  }
}
