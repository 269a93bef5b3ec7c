import { Agent, Catch, keyOf, run, sharedRateLimits, sseResponse, Step } from "june";
import type { ReactNode } from "react";
import { model } from "../model.js";

// One count for every visitor's run, since they all use one API key.
const modelId = typeof model === "string" ? model : model.modelId;
const rateLimits = sharedRateLimits({ [modelId]: { requestsPerMinute: 60 } });

function Summaries({ text }: { text: string }): ReactNode {
  const paragraphs = new Set(text.split(/\n\s*\n/).filter((paragraph) => paragraph.trim() !== ""));
  return (
    <Agent model={model} instructions="Summarize the user's paragraph in two sentences.">
      {[...paragraphs].map((paragraph) => (
        // A paragraph that fails leaves the others running.
        <Catch key={paragraph} fallback={() => null}>
          <Step id={`summary-${keyOf(paragraph)}`} prompt={paragraph} stream />
        </Catch>
      ))}
    </Agent>
  );
}

/** Starts a run, and gives its events as a Response that any web framework can return. */
export function summarize(text: string, signal: AbortSignal): Response {
  const handle = run(<Summaries text={text} />, {
    signal,
    rateLimits,
    budget: { tokens: 100_000 },
  });
  return sseResponse(handle);
}
