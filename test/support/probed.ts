/** What probe.tsx gives. It is apart, so that a test need not load all of June to know it. */
export const EXPECTED = {
  hooks: ["after", "plain", "promised"],
  class: "rendered",
  caught: true,
  data: [2, 4],
  copy: "Yes.",
  train: 1,
  worker: "No.",
  testing: ["class"],
  sms: 1,
  x: 1,
};
