import { memoryStore } from "june";
import { connection } from "next/server";
import { Suspense } from "react";
import { probe } from "../probe";

async function Probed() {
  await connection();
  return <output>{JSON.stringify(await probe(memoryStore()))}</output>;
}

export default function Page() {
  return (
    <Suspense>
      <Probed />
    </Suspense>
  );
}
