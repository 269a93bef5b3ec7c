import type { ErrorInfo } from "./errors.js";
import type { Json } from "./value.js";

/** What a streaming model call reports besides its text. */
export type StepPart =
  /** The model is asked again. What follows belongs to that turn. */
  | { readonly type: "next-turn" }
  | { readonly type: "reasoning"; readonly text: string }
  | { readonly type: "source"; readonly source: Source }
  | {
      readonly type: "tool-call";
      readonly toolCallId: string;
      readonly toolName: string;
      readonly input: Json;
      /** The tool has no static type, like one from an MCP server, or the call is invalid. */
      readonly dynamic?: true;
      readonly providerExecuted?: true;
    }
  /** The call has begun steps of its own, whose ids start with `prefix`. */
  | { readonly type: "tool-steps"; readonly toolCallId: string; readonly prefix: string }
  /** A `preliminary` result is the progress of a tool that yields. */
  | {
      readonly type: "tool-result";
      readonly toolCallId: string;
      readonly output: Json;
      readonly preliminary?: true;
    }
  | { readonly type: "tool-error"; readonly toolCallId: string; readonly error: ErrorInfo }
  | { readonly type: "tool-denied"; readonly toolCallId: string; readonly reason?: string };

/** A page or a document that a model drew on. */
export type Source = { readonly id: string } & (
  | { readonly sourceType: "url"; readonly url: string; readonly title?: string }
  | {
      readonly sourceType: "document";
      readonly mediaType: string;
      readonly title: string;
      readonly filename?: string;
    }
);
