import { postgresStore } from "june/store/postgres";
import { cookies } from "next/headers";
import { Suspense } from "react";
import { probe } from "../probe";

async function act(form) {
  "use server";
  const store = postgresStore(form.get("database"));
  (await cookies()).set("probed", JSON.stringify(await probe(store)));
  await store.close();
}

async function Probed() {
  const probed = (await cookies()).get("probed");
  return probed && <output>{probed.value}</output>;
}

export default function Page() {
  return (
    <form action={act}>
      <input name="database" />
      <button>Probe</button>
      <Suspense>
        <Probed />
      </Suspense>
    </form>
  );
}
