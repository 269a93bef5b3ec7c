import { expect, test } from "vitest";
import { estimateDifference, estimateScore } from "../../src/kits/train/statistics.js";

const passes = (passed, count) => Array.from({ length: count }, (_, at) => Number(at < passed));
const spread = (count) => Array.from({ length: count }, (_, at) => ((at * 37) % 101) / 100);
const near = (mean, low, high) => ({
  mean: expect.closeTo(mean, 11),
  low: expect.closeTo(low, 11),
  high: expect.closeTo(high, 11),
});

// The expected values are SciPy 1.17.1's: binomtest(k, n).proportion_ci(method="wilson"),
// ttest_1samp(scores, 0).confidence_interval() and ttest_rel(a, b).confidence_interval().
test.each([
  [8, 10, 0.4901624715366418, 0.9433178485456248],
  [5, 5, 0.5655175352168251, 1],
  [0, 7, 0, 0.35433043506668743],
  [163, 200, 0.7554293723884825, 0.8626980719938396],
])("%i passes of %i get Wilson's interval", (passed, count, low, high) => {
  expect(estimateScore(passes(passed, count))).toEqual({
    ...near(passed / count, low, high),
    count,
  });
});

test.each([
  [[0.5, 0.52], 0.51, 0.3829379526382529, 0.6370620473617471],
  [[0.4, 0.5, 0.45], 0.45, 0.32579311441248354, 0.5742068855875164],
  [[0.2, 0.9, 0.55, 0.7, 0.35, 0.6], 0.55, 0.2886926329748788, 0.8113073670251213],
  [spread(200), 0.50045, 0.45957840407978695, 0.5413215959202132],
  [spread(5001), 0.5000039992001599, 0.4919205769241122, 0.5080874214762077],
])("graded scores %# get Student's interval", (scores, mean, low, high) => {
  expect(estimateScore(scores)).toMatchObject(near(mean, low, high));
});

test("paired differences get Student's interval", () => {
  const after = [1, 1, 0, 1, 1, 1, 0, 1, 1, 1, 1, 0];
  const before = [0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 0, 0];
  expect(estimateDifference(after.map((score, at) => score - before[at]))).toMatchObject(
    near(1 / 3, -0.08050768994554808, 0.7471743566122147),
  );
});

test("too few rows rule nothing out, and no interval leaves the scale", () => {
  expect(estimateScore([])).toEqual({ mean: null, low: 0, high: 1, count: 0 });
  expect(estimateDifference([])).toEqual({ mean: null, low: -1, high: 1, count: 0 });
  expect(estimateDifference([0.5])).toEqual({ mean: 0.5, low: -1, high: 1, count: 1 });
  expect(estimateScore([0.1, 0.9])).toEqual({ mean: 0.5, low: 0, high: 1, count: 2 });
});
