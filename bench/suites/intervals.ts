import { createReadStream, createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline as pipe } from "node:stream/promises";
import { createGzip } from "node:zlib";
import {
  type Bench,
  CACHE,
  type Contender,
  cached,
  dataFile,
  python,
  type Random,
  shell,
  tutti,
} from "../frame/index.ts";

type Shape = (random: Random, row: number) => [chromosome: number | string, start: number, end: number];

/** 24 chromosomes of up to 240 million bases, and features of 50 to 5,000. */
const genome: Shape = (random) => {
  const chromosome = 1 + Math.floor(24 * random() ** 1.4);
  const start = Math.floor(random() * (248e6 - 8e6 * chromosome));
  return [chromosome, start, start + Math.floor(50 * 100 ** random())];
};
const oneStart: Shape = (random) => [1, 0, 1 + Math.floor(random() * 2e8)];
const oneSpanning: Shape = (random, row) => {
  const [, start, end] = genome(random, row);
  return row === 0 ? [1, 0, 25e7] : [1, start, end];
};

/** A draft assembly: half a million contigs with long names. */
const contigs: Shape = (random) => {
  const [contig, start] = [Math.floor(500_000 * random()), Math.floor(20_000 * random())];
  return [`Un_assembly_2_scaffold_${contig}_unplaced`, start, start + Math.floor(50 * 100 ** random())];
};

function bedFile(name: string, rows: number, shape: Shape): Promise<string> {
  return dataFile(`intervals-${name}-${rows}.bed`, function* (random) {
    for (let row = 0; row < rows; row++) yield `chr${shape(random, row).join("\t")}`;
  });
}

function counts(stdout: string): number[] {
  const { groups, members, largest } = JSON.parse(stdout);
  return [groups, members, largest];
}

function countingContenders(file: string): Contender[] {
  return [
    { name: "Tutti", command: tutti("intervals", file, "--json"), answer: counts },
    { name: "Tutti, one rank", command: tutti("intervals", file, "--json", "-n", 1), answer: counts },
    { name: "DuckDB", command: python("intervals_duckdb.py", file), needs: ["python:duckdb"], answer: counts },
  ];
}

export default async function intervals(bench: Bench): Promise<void> {
  const rows = bench.scaled(5_000_000);
  const amount = rows.toLocaleString("en");

  await bench.compare(`${amount} unsorted intervals`, async () => {
    const file = await bedFile("genome", rows, genome);
    // Clustering is an easier question, chains of overlaps, so these answers are not compared.
    const pipeline = 'LC_ALL=C sort -k1,1 -k2,2n -S 1G "$1" | bedtools cluster -i - > /dev/null';
    return [
      ...countingContenders(file),
      { name: "sort, bedtools cluster", command: shell(pipeline, file), needs: ["bedtools"], slow: true },
      { name: "polars-bio cluster", command: python("intervals_polars_bio.py", file), needs: ["python:polars_bio"] },
    ];
  });
  await bench.compare(`${amount} intervals, writing every group`, async () => {
    const writing = ["intervals", await bedFile("genome", rows, genome), "--output", join(CACHE, "groups.csv")];
    return [
      { name: "Tutti", command: tutti(...writing) },
      { name: "Tutti, one rank", command: tutti(...writing, "-n", 1) },
    ];
  });
  await bench.compare(`Long keys: ${amount} intervals on 500,000 contigs`, async () =>
    countingContenders(await bedFile("contigs", rows, contigs)),
  );
  await bench.compare(`Gzip: ${amount} intervals`, async () => {
    const plain = await bedFile("genome", rows, genome);
    const zip = (draft: string): Promise<void> => pipe(createReadStream(plain), createGzip(), createWriteStream(draft));
    return countingContenders(await cached(`intervals-genome-${rows}.bed.gz`, zip));
  });
  await bench.compare(`Skew: ${amount} intervals with one start`, async () =>
    countingContenders(await bedFile("one-start", rows, oneStart)),
  );
  await bench.compare(`Skew: ${amount} intervals, one spanning all`, async () =>
    countingContenders(await bedFile("one-spanning", rows, oneSpanning)),
  );
}
