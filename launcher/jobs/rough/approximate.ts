import { approximate, equivalenceClasses, MEMBERSHIP_COLUMNS, type Spoiler } from "../../../src/jobs/rough/index.ts";
import { APPROXIMATIONS } from "../../../src/jobs/rough/memberships.ts";
import { counted, writeTable } from "../../../src/table/index.ts";
import { textTable } from "../../text-table.ts";
import { defineJob, inputOptions, outputOptions } from "../job.ts";
import { braced, describeInput, domainOption, figure, readInput, SOLO_BYTES, tableOptions } from "./input.ts";

const SPOILERS_SHOWN = 5;
const HEADER = ["Class", "Objects", "Certain lower", "Certain upper", "Possible lower", "Possible upper"];

function describeSpoiler({ row, gaps, classes }: Spoiler, attributes: number): string {
  const lacks = `Row ${row} lacks ${gaps} of ${counted(attributes, "attribute")}`;
  return `${lacks}, and alone empties the certain lower approximation of ${classes.join(", ")}.`;
}

export default defineJob({
  description: "Certain and possible, lower and upper approximations of each class",
  examples: [
    "tutti rough approximate votes.csv --decision party",
    "tutti rough approximate traffic.csv --discretize mdl --output memberships.csv",
  ],
  options: {
    ...tableOptions,
    domain: domainOption,
    method: {
      type: "choice",
      choices: ["exact", "published"],
      default: "exact",
      description: "published gives the looser bounds of Cao et al.",
    },
    classes: { type: "flag", description: "also list the certain and the possible equivalence classes" },
    limit: { type: "integer", min: 1, default: 10_000, description: "the most classes that --classes may find" },
    ...inputOptions,
    ...outputOptions,
  },
  soloBytes: SOLO_BYTES,

  async run(comm, options, context) {
    const { table, input } = await readInput(comm, options, context);
    const families = options.classes ? { equivalenceClasses: await equivalenceClasses(comm, table, options) } : {};
    const result = await approximate(comm, table, options);
    if (options.output) await writeTable(comm, options.output, MEMBERSHIP_COLUMNS, result.batches(), context.table);
    return { ...result.counts, ...families, domain: options.domain, method: options.method, ...input };
  },

  describe(summary) {
    const { objects, certainPositive, possiblePositive, dependency, spoilers } = summary;
    const rows = Object.entries(summary.classes).map(([label, counts]) => [
      label,
      ...[counts.objects, ...APPROXIMATIONS.map((name) => counts[name])].map(figure),
    ]);
    // Rounded outwards, so that they stay bounds.
    const [lower, upper] = [Math.floor(1e4 * dependency.lower) / 1e4, Math.ceil(1e4 * dependency.upper) / 1e4];
    const families = Object.entries(summary.equivalenceClasses ?? {}).map(
      ([kind, classes]) => `\nThe ${kind} classes (${figure(classes.length)}): ${classes.map(braced).join(" ")}`,
    );
    return [
      describeInput(summary),
      `\n${textTable(HEADER, rows)}\n`,
      `Positive region: ${figure(certainPositive)} certain, ${figure(possiblePositive)} possible, of ${counted(objects, "object")}`,
      `Dependency degree: from ${lower} to ${upper}`,
      ...spoilers.slice(0, SPOILERS_SHOWN).map((spoiler) => describeSpoiler(spoiler, summary.attributes.length)),
      ...(spoilers.length > SPOILERS_SHOWN ? [`--json lists all ${spoilers.length} such rows.`] : []),
      ...families,
    ].join("\n");
  },
});
