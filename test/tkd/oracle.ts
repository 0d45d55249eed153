/** A row for each object, where less is better and NaN is a gap. */
export type Rows = readonly (readonly number[])[];

export function dominates(o: readonly number[], p: readonly number[]) {
  let better = false;
  for (let i = 0; i < o.length; i++) {
    if (o[i] > p[i]) return false;
    if (o[i] < p[i]) better = true;
  }
  return better;
}

export function pairwiseScores(rows: Rows) {
  return rows.map((o) => rows.reduce((score, p) => score + Number(dominates(o, p)), 0));
}

export function topOf(scores: readonly number[], k: number) {
  return scores
    .map((score, index) => ({ index, score }))
    .sort((a, b) => b.score - a.score || a.index - b.index)
    .slice(0, k);
}
