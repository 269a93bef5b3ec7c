import { Result, run, useStep } from "june";
import { headers } from "next/headers";
import { connection } from "next/server";
import { Suspense, use, useMemo } from "react";
import { setTimeout } from "node:timers/promises";

const caller = async () => (await headers()).get("x-caller");

/** Asks who the caller is in a step, and in a render that the step's result has woken. */
function Echo() {
  const inStep = useStep("caller", () => setTimeout(20).then(caller));
  return <InRender inStep={inStep} />;
}

function InRender({ inStep }) {
  const asked = useMemo(caller, []);
  return (
    <Suspense>
      <Both inStep={inStep} asked={asked} />
    </Suspense>
  );
}

function Both({ inStep, asked }) {
  return <Result value={`${inStep} ${use(asked)}`} />;
}

async function Echoed() {
  await connection();
  return <output>{(await run(<Echo />)).value}</output>;
}

export default function Page() {
  return (
    <Suspense>
      <Echoed />
    </Suspense>
  );
}
