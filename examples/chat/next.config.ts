import type { NextConfig } from "next";

// June needs no setting here.
export default {
  // The badge would cover the text box on a phone.
  devIndicators: false,
  // These keep `next dev` from writing an AGENTS.md.
  agentRules: false,
  experimental: { agentUpgrade: false },
} satisfies NextConfig;
