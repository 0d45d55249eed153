// The ten commonest words in some text files: map, shuffle and reduce.
//   tutti run examples/word-count.ts FILE...
import { readFileSync } from "node:fs";
import { init } from "tutti";
import { compareKeys, reduceByKey } from "tutti/parallel";

type Count = [word: string, count: number];

function* wordsIn(files: string[]): Iterable<Count> {
  for (const file of files) {
    for (const [word] of readFileSync(file, "utf8")
      .toLowerCase()
      .matchAll(/\p{L}+/gu))
      yield [word, 1];
  }
}

function commonest(counts: Count[]): Count[] {
  return counts.sort((a, b) => b[1] - a[1] || compareKeys(a[0], b[0])).slice(0, 10);
}

const comm = await init();
const files = process.argv.slice(2).filter((_, index) => index % comm.size === comm.rank);
const counts = await reduceByKey(comm, wordsIn(files), (a, b) => a + b);

// Each word now lives on one rank, so the ten commonest of all are among the ranks' own ten.
const top = await comm.reduce(commonest([...counts]), (a, b) => commonest(a.concat(b)));
for (const [word, count] of top ?? []) console.log(`${count}\t${word}`);
