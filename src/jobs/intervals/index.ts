export type { GroupCounts } from "./count.ts";
export { type Group, groupIntervals, intervalsAt, listGroups } from "./groups.ts";
export { ENDPOINTS, type Endpoints, type IntervalOptions, type Intervals } from "./intervals.ts";
export { groupTable, type IntervalReport, type ShownGroup, type ShownInterval, type TableOptions } from "./table.ts";
