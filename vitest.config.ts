import { availableParallelism } from "node:os";
import { defaultServerConditions } from "vite";
import { defineConfig } from "vitest/config";

const conditions = ["june-source", ...defaultServerConditions.filter((name) => name !== "module")];

/** These mock a module, or need one that no other test has used. */
const NEED_OWN_MODULES = ["test/package/react-version.test.ts", "test/store/first-answer.test.ts"];

export default defineConfig({
  ssr: { resolve: { conditions } },
  oxc: { jsx: { runtime: "automatic", development: false } },
  test: {
    testTimeout: 30_000,
    // Loading React, Effect and the AI SDK anew for each file would take longer than the tests do.
    isolate: false,
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [
      {
        extends: true,
        test: {
          name: "main",
          include: ["test/**/*.test.{ts,tsx}"],
          exclude: ["test/system/**", "test/ai/sdk-7/**", ...NEED_OWN_MODULES],
        },
      },
      { extends: true, test: { name: "isolated", include: NEED_OWN_MODULES, isolate: true } },
      {
        extends: true,
        test: {
          name: "react-production",
          include: ["test/react/**/*.test.{ts,tsx}"],
          env: { NODE_ENV: "production" },
        },
      },
      {
        extends: true,
        resolve: {
          alias: {
            ai: "ai-7",
            "@ai-sdk/anthropic": "ai-sdk-anthropic-7",
            "@ai-sdk/google": "ai-sdk-google-7",
            "@ai-sdk/mcp": "ai-sdk-mcp-7",
            "@ai-sdk/openai": "ai-sdk-openai-7",
            "@ai-sdk/openai-compatible": "ai-sdk-openai-compatible-7",
          },
        },
        test: {
          name: "ai-7",
          include: ["test/{ai,chat}/**/*.test.{ts,tsx}", "test/spend/providers*.test.{ts,tsx}"],
          env: { AI_SDK: "7" },
        },
      },
    ],
  },
});
