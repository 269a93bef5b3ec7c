import { openai } from "@ai-sdk/openai";
import { type LanguageModel, wrapLanguageModel } from "ai";
import { scriptedModel } from "june/testing";
import { pace } from "./pace";
import { script } from "./script";

const { OPENAI_API_KEY, OPENAI_MODEL } = process.env;

/** OpenAI if `OPENAI_API_KEY` is set, and otherwise a script. */
export const model: LanguageModel = OPENAI_API_KEY
  ? openai(OPENAI_MODEL || "gpt-5.4-mini")
  : wrapLanguageModel({
      model: scriptedModel(script),
      middleware: {
        specificationVersion: "v3",
        wrapStream: async ({ doStream }) => ({
          stream: (await doStream()).stream.pipeThrough(pace()),
        }),
      },
    });
