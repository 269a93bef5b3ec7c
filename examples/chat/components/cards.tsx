import type { ChatStep } from "june/chat";
import type { ReactNode } from "react";
import type { Message } from "../agent/tools";
import { dollars } from "./dollars";

type Call<Name extends string> = Extract<Message["parts"][number], { type: `tool-${Name}` }>;

export type Decide = (decision: { id: string; approved: boolean }) => unknown;

const BADGES = {
  "input-streaming": "Working",
  "input-available": "Working",
  "approval-requested": "Needs your approval",
  "approval-responded": "Working",
  "output-available": "Done",
  "output-denied": "Declined",
  "output-error": "Failed",
};

const INVESTIGATOR_TOOLS: Record<string, string> = { trackParcel: "Parcel", readPolicy: "Policy" };

function Card(props: { title: string; call: Call<string>; children: ReactNode }) {
  const { title, call, children } = props;
  return (
    <section className="card" data-state={call.state} aria-label={title}>
      <h3>
        {title} <span className="badge">{BADGES[call.state]}</span>
      </h3>
      {children}
      {call.errorText && <p className="quiet">{call.errorText}</p>}
    </section>
  );
}

export function OrderCard({ call }: { call: Call<"findOrder"> }) {
  const order = call.output;
  return (
    <Card title={`Order ${call.input?.order ?? ""}`} call={call}>
      {order === null && <p className="quiet">Not found</p>}
      {order && (
        <p className="row">
          {order.item} <strong>{dollars(order.cents)}</strong>
        </p>
      )}
    </Card>
  );
}

export function InvestigationCard({ call, step }: { call: Call<"investigate">; step?: ChatStep }) {
  return (
    <Card title="Investigator" call={call}>
      {step?.toolCalls.map(({ toolCallId, toolName, output }) => (
        <p key={toolCallId} className="finding">
          <span className="quiet">{INVESTIGATOR_TOOLS[toolName]}</span>{" "}
          {typeof output === "string" ? output : "…"}
        </p>
      ))}
      {step?.text && <blockquote>{step.text}</blockquote>}
    </Card>
  );
}

export function RefundCard({ call, onDecide }: { call: Call<"refund">; onDecide: Decide }) {
  return (
    <Card title="Refund" call={call}>
      <p className="row">
        {call.output ? `Refunded to ${call.output.card}` : `Order ${call.input?.order ?? ""}`}{" "}
        <strong>{dollars(call.input?.cents ?? 0)}</strong>
      </p>
      {/* This tool asks nothing from inside, so a descriptor can only say that it was interrupted. */}
      {call.state === "approval-requested" && call.approval.descriptor !== undefined && (
        <p className="quiet">This refund was interrupted, and may have been paid.</p>
      )}
      {call.state === "approval-requested" && (
        <div className="choices">
          <button onClick={() => onDecide({ id: call.approval.id, approved: false })}>
            Decline
          </button>
          <button
            className="primary"
            onClick={() => onDecide({ id: call.approval.id, approved: true })}
          >
            Approve
          </button>
        </div>
      )}
    </Card>
  );
}
