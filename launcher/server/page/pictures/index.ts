import { type FunctionComponent, h, type VNode } from "preact";
import type { JobDetails } from "../../types.ts";
import { Classes } from "./confusion.tsx";
import { Counts } from "./counts.tsx";
import { Leaders } from "./leaders.tsx";
import { Approximations, Reducts, Rules } from "./rough.tsx";
import { Timeline } from "./timeline.tsx";

/** Each takes its command's summary. */
const PICTURES: Readonly<Record<string, (summary: never) => VNode>> = {
  count: Counts,
  classify: Classes,
  "rough approximate": Approximations,
  "rough reducts": Reducts,
  "rough rules": Rules,
  tkd: Leaders,
  intervals: Timeline,
};

/** Nothing for a result that is best told in words. */
export function pictureOf({ command, options, summary }: JobDetails): VNode | undefined {
  const picture = options.at === undefined ? PICTURES[command] : undefined;
  return picture && h(picture as FunctionComponent, summary as object);
}
