import { sqliteStore } from "june/store/sqlite";
import { probe } from "../probe";

export async function POST() {
  return Response.json(await probe(sqliteStore(".june/route.db")));
}
