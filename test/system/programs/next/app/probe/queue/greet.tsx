import { defineWorkflow, Result, useState, useStep } from "june";
import { sqliteStore } from "june/store/sqlite";

export const store = sqliteStore(".june/queue.db");

export const Greet = defineWorkflow("greet", ({ name }) => {
  const [greeting] = useState("Hello");
  return <Result value={useStep("greet", () => `${greeting}, ${name}`)} />;
});
