/** The maximal groups by their definition: the sets of intervals that share a point, less those inside another. */
export function maximalGroups(intervals, endpoints) {
  const contains = ({ start, end }, point) => start <= point && (endpoints === "closed" ? point <= end : point < end);
  const sets = new Map();
  for (const { by, start } of intervals) {
    const members = [...intervals.keys()].filter(
      (i) => `${intervals[i].by}` === `${by}` && contains(intervals[i], start),
    );
    if (members.length > 0) sets.set(`${members}`, members);
  }
  const all = [...sets.values()];
  const ascending = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
  return all
    .filter((set) => !all.some((other) => other.length > set.length && set.every((i) => other.includes(i))))
    .map((members) => ({
      by: intervals[members[0]].by,
      start: Math.max(...members.map((i) => intervals[i].start)),
      end: Math.min(...members.map((i) => intervals[i].end)),
      members: members.sort((a, b) => intervals[a].start - intervals[b].start),
    }))
    .sort((a, b) => a.by.reduce((c, value, i) => c || ascending(value, b.by[i]), 0) || a.start - b.start);
}

export function countsOf(intervals, endpoints) {
  const sizes = maximalGroups(intervals, endpoints).map(({ members }) => members.length);
  return {
    intervals: intervals.length,
    groups: sizes.length,
    members: sizes.reduce((a, b) => a + b, 0),
    largest: Math.max(0, ...sizes),
    empty: endpoints === "closed" ? 0 : intervals.filter(({ start, end }) => start === end).length,
    endpoints,
  };
}
