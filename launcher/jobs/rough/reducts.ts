import { reducts } from "../../../src/jobs/rough/index.ts";
import { counted, type OutputBatch, writeTable } from "../../../src/table/index.ts";
import { defineJob, inputOptions, outputOptions } from "../job.ts";
import { braced, describeInput, figure, readInput, shortened, tableOptions } from "./input.ts";

function batchOf(found: readonly (readonly string[])[]): OutputBatch {
  const offsets = new Uint32Array(found.length + 1);
  for (const [i, { length }] of found.entries()) offsets[i + 1] = offsets[i] + length;
  return [found.map(({ length }) => length), { kind: "list", items: found.flat(), offsets }];
}

export default defineJob({
  description: "The core, and minimal sets of attributes that keep the certain positive region",
  examples: ["tutti rough reducts zoo.arff --ignore animal", "tutti rough reducts zoo.arff --ignore animal --all"],
  options: {
    ...tableOptions,
    all: { type: "flag", description: "find every reduct" },
    limit: { type: "integer", min: 1, default: 10_000, description: "the most reducts that --all may find" },
    top: { type: "integer", min: 0, description: "print only so many" },
    ...inputOptions,
    ...outputOptions,
  },
  soloBytes: ({ all }) => (all ? 2 ** 17 : 2 ** 21),

  async run(comm, options, context) {
    const { table, input } = await readInput(comm, options, context);
    const result = await reducts(comm, table, options);
    const batches = comm.rank === 0 ? [batchOf(result.reducts)] : [];
    if (options.output) await writeTable(comm, options.output, ["size", "attributes"], batches, context.table);
    return { ...result, ...input };
  },

  describe(summary, { all, top = Infinity }) {
    const { objects, certainPositive, core, reducts } = summary;
    const empty = certainPositive === 0 ? " It is empty, so it takes no attribute to keep it." : "";
    return [
      describeInput(summary),
      `\nThe certain positive region holds ${figure(certainPositive)} of ${counted(objects, "object")}.${empty}`,
      `Core: ${braced(core)}`,
      all ? `${counted(reducts.length, "reduct")}:` : `One reduct, of ${counted(reducts[0].length, "attribute")}:`,
      ...shortened(reducts.map(braced), top),
    ].join("\n");
  },
});
