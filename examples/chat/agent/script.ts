// Plays the agent and its investigator by looking for a few words. It is not an LLM.
import type { ScriptedCall, ScriptedTurn } from "june/testing";
import { dollars } from "../components/dollars";
import type { Order } from "./shop";

/** What the tools have given since the customer last spoke, by name. */
type Results = Map<string, ScriptedCall["toolResults"][number]>;

const COMPLAINT = /leak|broke|crack|damage|fault|refund|money/i;

export function script({ options, toolResults }: ScriptedCall): ScriptedTurn {
  const last = options.prompt.findLastIndex(({ role }) => role === "user");
  const [asked, ...since] = options.prompt.slice(last);
  const parts = asked.role === "user" ? asked.content : [];
  const said = parts.map((part) => (part.type === "text" ? part.text : "")).join(" ");
  const count = since.flatMap((it) => (it.role === "tool" ? it.content : [])).length;
  const recent = toolResults.slice(toolResults.length - count);
  const results = new Map(recent.map((it) => [it.toolName, it]));
  const isInvestigator = options.tools?.some(({ name }) => name === "trackParcel");
  console.log(`script: ${isInvestigator ? "investigate" : "answer"} ${JSON.stringify(said)}`);
  const number = /\b\d{4}\b/.exec(said)?.[0];
  if (number === undefined) {
    return { text: `I am only a script, and found no order in “${said}”. Try 1042 or 1057.` };
  }
  return isInvestigator ? investigate(number, results) : answer(number, said, results);
}

function answer(number: string, said: string, results: Results): ScriptedTurn {
  if (!results.has("findOrder")) {
    return { text: "Let me find that order.", toolCalls: [call("findOrder", { order: number })] };
  }
  const order = results.get("findOrder")?.output as Order | null;
  if (!order) return { text: `There is no order ${number}. Try 1042 or 1057.` };
  const price = dollars(order.cents);
  if (!COMPLAINT.test(said)) {
    return { text: `You paid ${price} for it with your ${order.card}. Is anything wrong with it?` };
  }
  const finding = results.get("investigate");
  if (!finding) {
    return {
      text: "I am sorry to hear that. I will have our investigator look into it.",
      toolCalls: [call("investigate", { order: number, problem: said })],
    };
  }
  if (!String(finding.output).includes("is due")) {
    return { text: "I cannot refund it before it has arrived. Write again if it is faulty." };
  }
  const refund = results.get("refund");
  if (!refund) {
    return {
      text: "Good news: you can have all of your money back. Please confirm it below.",
      toolCalls: [call("refund", { order: number, cents: order.cents })],
    };
  }
  if (refund.type !== "json") return { text: "All right, I have not refunded it." };
  return {
    text:
      `Done. ${price} is on its way to your ${order.card}, and should be there within three ` +
      "working days. There is no need to send anything back.",
  };
}

function investigate(order: string, results: Results): ScriptedTurn {
  const parcel = results.get("trackParcel");
  if (!parcel) return { toolCalls: [call("trackParcel", { order }), call("readPolicy", {})] };
  return {
    text: String(parcel.output).startsWith("Delivered")
      ? "The parcel came six days ago, well within the 30 days for faulty goods. A full refund is due."
      : "The parcel is still on its way. The policy covers only what has been delivered.",
  };
}

function call(toolName: string, input: object) {
  return { toolName, input, toolCallId: crypto.randomUUID() };
}
