/** A mean, and its 95% confidence interval. */
export interface Estimate {
  /** Null when there is nothing to average. */
  readonly mean: number | null;
  readonly low: number;
  readonly high: number;
  /** How many rows it rests on. */
  readonly count: number;
}

/** More than a sum of scores can lose to rounding: ten scores of 0.1 average less than 0.1. */
export const ROUNDING = 1e-9;

const CONFIDENCE = 0.95;
/** The point of the normal distribution that goes with `CONFIDENCE`. */
const Z = 1.959963984540054;

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** Estimates the mean of scores from 0 to 1. */
export function estimateScore(scores: readonly number[]): Estimate {
  // A t interval would call five passes out of five a certainty.
  const passOrFail = scores.length > 0 && scores.every((score) => score === 0 || score === 1);
  return passOrFail ? wilsonInterval(scores) : studentInterval(scores, 0, 1);
}

/** Estimates the mean of the differences between two scores of each row. */
export function estimateDifference(differences: readonly number[]): Estimate {
  return studentInterval(differences, -1, 1);
}

function wilsonInterval(scores: readonly number[]): Estimate {
  const count = scores.length;
  const share = mean(scores);
  const weight = Z ** 2 / count;
  const centre = (share + weight / 2) / (1 + weight);
  const margin = Math.sqrt(weight * share * (1 - share) + weight ** 2 / 4) / (1 + weight);
  // At either end, rounding could leave the mean just outside its own interval.
  const low = share === 0 ? 0 : centre - margin;
  const high = share === 1 ? 1 : centre + margin;
  return { mean: share, low, high, count };
}

function studentInterval(values: readonly number[], least: number, most: number): Estimate {
  const count = values.length;
  if (count === 0) return { mean: null, low: least, high: most, count };
  const centre = mean(values);
  if (count === 1) return { mean: centre, low: least, high: most, count };
  const standardError = Math.sqrt(mean(values.map((value) => (value - centre) ** 2)) / (count - 1));
  const margin = criticalT(count - 1) * standardError;
  return {
    mean: centre,
    low: Math.max(least, centre - margin),
    high: Math.min(most, centre + margin),
    count,
  };
}

/** The t within which, on both sides, `CONFIDENCE` of Student's distribution lies. */
function criticalT(degrees: number): number {
  let [low, high] = [0, Math.PI / 2];
  while (high - low > 1e-15) {
    const middle = (low + high) / 2;
    if (probabilityWithin(middle, degrees) < CONFIDENCE) low = middle;
    else high = middle;
  }
  return Math.sqrt(degrees) * Math.tan(low);
}

/** P(|T| < √degrees · tan(angle)), which for whole degrees is a finite series in the cosine. */
function probabilityWithin(angle: number, degrees: number): number {
  const odd = degrees % 2;
  const cosine = Math.cos(angle);
  let series = 0;
  for (let power = odd, term = cosine ** odd; power <= degrees - 2; power += 2) {
    series += term;
    term *= (cosine ** 2 * (power + 1)) / (power + 2);
  }
  const area = Math.sin(angle) * series;
  return odd === 1 ? ((angle + area) * 2) / Math.PI : area;
}
