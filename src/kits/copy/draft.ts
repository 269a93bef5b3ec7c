import { Output } from "ai";
import { generate, type RenderContext, type Work } from "../../index.js";
import { asText, paragraphs, tagged } from "../prompts.js";
import { reply } from "../replies.js";
import type { Channel } from "./channels.js";
import { NOWHERE, showFindings, type Copy, type Fields, type Finding } from "./copy.js";
import type { Voices } from "./voice.js";

/** What a `<Write>` is to write. */
export interface Assignment extends Omit<Voices, "checks"> {
  readonly brief: string;
  readonly channel: Channel;
  /** What the checks will ask for. */
  readonly rules: readonly string[];
}

/** A draft, and what the checks found in it. */
export interface Reviewed {
  readonly copy: Copy;
  readonly findings: readonly Finding[];
}

const CUT_OFF: Finding = {
  rule: "unfinished",
  severity: "error",
  span: NOWHERE,
  message: "Was cut off before its end. Write less.",
};

/** Asks for draft number `round`: the first, or a revision of `previous`. No check has seen it yet. */
export async function draft(
  ctx: RenderContext,
  round: number,
  { brief, channel, guides, examples, rules }: Assignment,
  previous: Reviewed | undefined,
): Promise<Reviewed> {
  const task = paragraphs(
    `Write ${channel.name}. Reply with the copy alone, with no remarks or quotation marks around it.`,
    tagged("brief", brief),
    ...guides.map((guide) => tagged("voice", guide)),
    examples.length > 0 && "Match the style of these examples, not their content.",
    ...examples.map((example) => tagged("example", example)),
    previous && tagged("draft", asText(previous.copy)),
  );
  const demands = paragraphs(
    rules.length > 0 && tagged("rules", rules.map((rule) => `- ${rule}`).join("\n")),
    previous && "Revise the draft. Mend each of these findings, and keep what is good.",
    previous && tagged("findings", showFindings(previous.findings)),
  );
  const output = outputOf(channel);
  // The checks stay out of the key: when they change, a saved draft is checked again, not rewritten.
  const work = keyedAs(
    generate({ prompt: task, output }),
    generate({ prompt: paragraphs(task, demands), output }),
  );
  // So the key says less than is asked, which won't do for another run.
  const { output: copy, finishReason } = await ctx.step(`draft-${round}`, work, { cache: false });
  const isCutOff = finishReason === "length" || finishReason === "content-filter";
  return {
    copy: typeof copy === "string" ? copy.trim() : copy,
    findings: isCutOff ? [CUT_OFF] : [],
  };
}

function outputOf({ fields }: Channel): Output.Output<Copy> {
  if (fields === undefined) return Output.text();
  // Lengths and counts are left to the checks, whose findings a revision can act on.
  const text = { type: "string" } as const;
  const list = { type: "array", items: text } as const;
  return reply<Fields>(
    Object.fromEntries(
      Object.entries(fields).map(([name, { count }]) => [name, count ? list : text]),
    ),
  );
}

/** `work`, under the key that `keyed` has with the same inherited settings. */
function keyedAs<T>(keyed: Work<T>, work: Work<T>): Work<T> {
  return {
    ...work,
    key: (id) => keyed.key(id),
    inherit: (defaults) =>
      keyedAs(keyed.inherit?.(defaults) ?? keyed, work.inherit?.(defaults) ?? work),
  };
}
