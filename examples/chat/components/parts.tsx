import type { Message } from "../agent/tools";
import { type Decide, InvestigationCard, OrderCard, RefundCard } from "./cards";

export function Parts({ parts, onDecide }: { parts: Message["parts"]; onDecide: Decide }) {
  const steps = parts.flatMap((part) => (part.type === "data-step" ? part.data : []));
  return parts.map((part, at) => {
    switch (part.type) {
      case "text":
        return <p key={at}>{part.text}</p>;
      case "tool-findOrder":
        return <OrderCard key={at} call={part} />;
      case "tool-investigate": {
        const step = steps.find(({ toolCallId }) => toolCallId === part.toolCallId);
        return <InvestigationCard key={at} call={part} step={step} />;
      }
      case "tool-refund":
        return <RefundCard key={at} call={part} onDecide={onDecide} />;
      default:
        return null;
    }
  });
}
