// LangGraph for JavaScript ships only a cache in memory. This is the least that outlives a process.
import { DatabaseSync } from "node:sqlite";
import { BaseCache } from "@langchain/langgraph-checkpoint";

export class SqliteCache extends BaseCache {
  constructor(file) {
    super();
    const db = new DatabaseSync(file);
    db.exec("create table if not exists cache (key primary key, type, data)");
    this.select = db.prepare("select type, data from cache where key = ?");
    this.insert = db.prepare("replace into cache values (?, ?, ?)");
  }

  async get(keys) {
    const hits = [];
    for (const key of keys) {
      const row = this.select.get(JSON.stringify(key));
      if (row) hits.push({ key, value: await this.serde.loadsTyped(row.type, row.data) });
    }
    return hits;
  }

  async set(entries) {
    for (const { key, value } of entries) {
      this.insert.run(JSON.stringify(key), ...(await this.serde.dumpsTyped(value)));
    }
  }
}
