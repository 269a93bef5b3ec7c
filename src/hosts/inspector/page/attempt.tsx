import type { VNode } from "preact";
import { Failure, Section, Value } from "./parts.js";
import { fieldsOf, gistOf, partsOfPrompt, type Version } from "./version.js";

/** The prompt, tool calls and outcome of one attempt. */
export function VersionView({ version }: { version: Version }): VNode {
  const { attempt, asked, saved, error, failure } = version;
  const gist = saved && gistOf(saved.result);
  return (
    <>
      {error && (
        <Section title="Error">
          <Failure error={error} />
          {failure?.causes?.map(({ name, message }) => (
            <Value label={`caused by ${name}`} value={message} />
          ))}
          {failure?.reply && <Value label="raw reply" value={failure.reply} />}
        </Section>
      )}
      {(asked !== undefined || attempt?.kind === "model") && (
        <Section title="Prompt">
          {asked === undefined && (
            <p class="quiet">This start kept its prompts out of the store.</p>
          )}
          {partsOfPrompt(asked).map(([label, part]) => (
            <Value label={label} value={part} />
          ))}
        </Section>
      )}
      <ToolCalls calls={gist?.toolCalls ?? failure?.toolCalls ?? []} />
      {(saved ?? attempt?.end === "done") && (
        <Section title="Result">
          {gist ? (
            <Value value={gist.value} />
          ) : (
            <p class="quiet">It has been dropped or replaced, and no copy was kept.</p>
          )}
          {gist?.toolCalls && (
            <details>
              <summary>
                All of the result (finish reason: {String(fieldsOf(saved?.result).finishReason)})
              </summary>
              <Value value={saved?.result} />
            </details>
          )}
        </Section>
      )}
      {saved?.cacheKey && <Value label="Cache key" value={saved.cacheKey} />}
    </>
  );
}

function ToolCalls({ calls }: { calls: readonly unknown[] }): VNode | null {
  if (calls.length === 0) return null;
  return (
    <Section title="Tool calls">
      {calls.map(fieldsOf).map(({ toolName, input, output, error, denied }) => (
        <div class="call">
          <Value label={String(toolName)} value={input} />
          {denied || (error ?? output) === undefined ? (
            <p class="quiet">{denied ? "It was denied." : "It has no result."}</p>
          ) : (
            <Value label={error ? "threw" : "returned"} value={error ?? output} />
          )}
        </div>
      ))}
    </Section>
  );
}
