import type {
  FinishReason,
  LanguageModel,
  ModelMessage,
  ProviderMetadata,
  StepResult,
  StreamTextOnChunkCallback,
  ToolLoopAgentSettings,
  ToolSet,
} from "ai";
import type { BatchProvider } from "./batch/api.js";
import type { TokenUsage } from "./usage.js";

/** One of the AI SDK's outputs, such as `Output.object({ schema })`, that gives a `T`. */
export interface OutputSpec<T> {
  readonly name: string;
  readonly responseFormat: PromiseLike<unknown>;
  parseCompleteOutput(...args: never[]): Promise<T>;
}

// Only the first two type parameters mean the same in AI SDK 6 and 7.
type SdkSettings = Omit<
  ToolLoopAgentSettings<never, ToolSet>,
  "model" | "tools" | "toolsContext" | "output"
>;

// A provider that brings its own copy of the SDK's utilities makes tools that `ToolSet` refuses.
type AnyTool = ToolSet[string] | { readonly inputSchema: unknown };

/** The settings of the AI SDK's `ToolLoopAgent`, and June's own. `<Agent>` takes these. */
export interface AgentSettings extends Partial<SdkSettings> {
  /** The model to ask. */
  model?: LanguageModel;
  /** The tools that the model may call. One with `needsApproval` pauses the step. */
  tools?: Readonly<Record<string, AnyTool | undefined>>;
  /** On AI SDK 7, the context of each tool, by its name. */
  toolsContext?: Readonly<Record<string, unknown>>;
  /** The shape of the answer, such as `Output.object({ schema })`. */
  output?: OutputSpec<unknown>;
  /** With `stream`, gets the parts of the SDK's stream, each once however often the call pauses. */
  onChunk?: StreamTextOnChunkCallback<ToolSet>;
  /** Fails the step with `WaitTimeoutError` if a tool approval takes longer. */
  approvalTimeoutMs?: number;
  /** Joins the key, and is not sent. It tells requests apart that are repeated on purpose. */
  sample?: string | number;
  /**
   * Sends its requests in this provider's batches, at half the price and within a day. It is in no
   * key, and `false` turns an inherited one off. It needs AI SDK 7.
   */
  batch?: BatchProvider | false;
  /** Saves each model turn and tool result, so that none is repeated after a crash or an outage. */
  checkpoint?: boolean;
}

/** One model call. `T` is the type of its output. */
export interface GenerateOptions<T = string> extends AgentSettings {
  /** What to ask: a text, or a conversation. */
  prompt: string | readonly ModelMessage[];
  output?: OutputSpec<T>;
  /** Emits the text as `step.delta` events while it arrives, and the rest as `step.part` events. */
  stream?: boolean;
}

/** What a model call gave, over all its turns. */
export interface GenerateResult<T = string> {
  /** The text of every turn, with a blank line between turns. */
  readonly text: string;
  /** The final answer: the value that `output` describes, or else the text of the last turn. */
  readonly output: T;
  readonly toolCalls: readonly ToolCall[];
  /** The messages that the call added. Append them to its prompt to continue the conversation. */
  readonly messages: ModelMessage[];
  /** Why the last turn ended. */
  readonly finishReason: FinishReason;
  /** That reason in the provider's own word, if it gave one. */
  readonly rawFinishReason?: string;
  readonly usage: TokenUsage;
  /** The pages and documents that any turn drew on. Only a result saved by June 0.1 has no list. */
  readonly sources?: readonly StepResult<ToolSet>["sources"][number][];
  /** What the provider showed of the model's reasoning, with a blank line between turns. */
  readonly reasoningText?: string;
  /** What else the provider said of the last turn, such as the id of OpenAI's response. */
  readonly providerMetadata?: ProviderMetadata;
}

/** A call that the model made to a tool. */
export interface ToolCall {
  readonly toolCallId: string;
  readonly toolName: string;
  readonly input: unknown;
  /** The result as the model saw it. A call that failed or was denied has none. */
  readonly output?: unknown;
  /** What the model was told of a failure. */
  readonly error?: string;
  /** Set when approval was refused. */
  readonly denied?: true;
}
