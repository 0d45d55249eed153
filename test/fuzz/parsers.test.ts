import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe } from "vitest";
import { tutti, useFolder } from "../support/index.ts";
import { forge } from "./forge.ts";
import { useFuzzer } from "./harness.ts";
import { mutate } from "./mutate.ts";

const { fuzz, write } = useFuzzer(new URL("./parsers.ts", import.meta.url), [1, 3]);
const sample = (name) => readFileSync(new URL(`../${name}`, import.meta.url));
const words = (text) => text.split(" ");

const VALUES = words(
  "NA ? * - NaN inf 1,234.5 1.234,5 1.234 (12.50) +4930123456 1e-400 0.1234567890123456789 -9223372036854775808 " +
    "2020-02-30 31/12/1999 03/04/2020 0000-01-01 9999-12-31T24:00:00-23:59 23:59:59.123456789 47:59 9:05PM",
);

describe("a table", () => {
  const delimited = [
    sample("ptree/format-1.csv"),
    'Sales\r\n\r\nname;weight;day\r\n;kg;\r\n"a\r\nb";1,5;31.01.2020\r\nc;2;01.02.2020\r\nd;3;\r\nTotal;6,5;\r\n',
    "# note\n1  2.5  x\n3  4e3  y\n5  -6  'z'\n",
    Buffer.from("\ufeffsep=|\nid|città\n1|Åre\n2|Köln\n", "utf16le"),
    `a\tb\n${'12345.678\t"x ""y"" z"\n'.repeat(30)}`,
  ];
  const marks = [...VALUES, ...words('; | "" "\n" # sep=; Total \ufeff')];
  fuzz("of delimited text", { job: "table", file: "t.txt", samples: delimited, words: marks, cases: 25 });
  fuzz("that is captured", { job: "store", file: "c.csv", samples: delimited.slice(0, 2), words: marks, cases: 5 });

  fuzz("in gzip", {
    job: "table",
    file: "t.csv.gz",
    samples: delimited.slice(0, 2).map((text) => gzipSync(text)),
    make: (random, samples) =>
      random() < 0.5
        ? mutate(random, samples)
        : gzipSync(
            mutate(
              random,
              delimited.map((text) => Buffer.from(text)),
              marks,
            ),
          ),
    cases: 8,
  });

  fuzz("in BED", {
    job: "table",
    file: "t.bed",
    samples: ['track name="a b"\nchr1\t10\t20\tx y\t0\t+\n# note\nchr2\t0\t5\tz\t1\t-\n', "chr1 1 2\nchrX  3 4\n"],
    words: [...VALUES, ...words("track browser # chr1 .")],
    cases: 15,
  });

  fuzz("in ARFF", {
    job: "table",
    file: "t.arff",
    samples: [
      "% note\n@relation r\n@attribute 'a b' numeric\n@ATTRIBUTE c {x, 'y,\\'z', \"w\"}\n@attribute s string\n" +
        "@attribute d date\n@data\n1,x,'p q',2020-01-31T10:00:00\n% note\n?,'y,\\'z',\"\\n\",?\n2.5, w, r, ?\n{0 5, 2 'a\\101'}\n",
      "@relation r\n@attribute d date \"d MMM yy 'at' h:mm a Z\"\n@data\n'4 Mar 20 at 5:30 PM +0100'\n",
    ],
    words: [...VALUES, ...words("@attribute @data @relation @end relational date real string { } % yyyy-MM-dd {1}")],
    cases: 30,
  });

  fuzz("in JSON Lines", {
    job: "table",
    file: "t.jsonl",
    samples: [
      '{"a":1,"b":"x","c":null}\n{"a": -2.5e3, "b": "\\u00e9\\n\\"", "d": [1, {"e": "}"}]}\n{"b":"2020-01-31","a":NaN}\n',
      '{"t":"2020-01-31T10:00:00Z","n":12345678901234567890,"f":true}\r\n'.repeat(20),
    ],
    words: [...VALUES, ...words('{ } [ ] : {} null true Infinity \\ud83d \\u0000 \\u "k":0, {"k":')],
    cases: 30,
  });

  fuzz("in Parquet", {
    job: "parquet",
    file: "t.parquet",
    samples: ["types", "pages-1", "pages-2"].map((name) => sample(`table/${name}.parquet`)),
    cases: 10,
  });
});

describe("a dataset", () => {
  const folder = useFolder();
  let made;
  /** One has every type, and the other several leaves of each kind. */
  async function samples() {
    const rows = Array.from(
      { length: 17_000 },
      (_, row) => `${row >> 12},${row % 997 ? "" : row},k${(row * row) % 41}`,
    );
    const path = `${folder.path}/leaves.ptree`;
    made ??= tutti(["capture", folder.write("leaves.csv", `a,b,c\n${rows.join("\n")}\n`), path]);
    await made;
    return [...Array(3).fill(sample("ptree/format-1.ptree")), readFileSync(path)];
  }
  fuzz("with damage", { job: "dataset", file: "d.ptree", samples: [sample("ptree/format-1.ptree")], cases: 5 });
  fuzz("with damage and right checksums", { job: "dataset", file: "d.ptree", samples, make: forge, cases: 12 });
});

describe("a query", () => {
  const CONDITION_WORDS = [
    ...VALUES,
    ...words("AND OR NOT IN IS NULL BETWEEN LIKE ESCAPE TRUE DATE").map((word) => ` ${word} `),
    ...words("( ) () = <> <= -- ` # #1 % _ '' '%' . 1e9999 'inf'"),
  ];
  write("sample.ptree", sample("ptree/format-1.ptree"));
  fuzz("as a condition", {
    job: "condition",
    file: "condition.sql",
    samples: [
      "count BETWEEN 1 AND 7 AND NOT (price < -1.5e3 OR name LIKE '%a\\_k' ESCAPE '\\') -- note",
      `account IN (12, 9007199254740993, NULL) OR "day" >= DATE '2000-01-01' AND seen IS NOT NULL`,
      "ratio <> price OR zip = 8123 OR opens < '10:00' OR 1 = #1 OR name NOT IN ('oak', 'it''s')",
    ],
    words: [...CONDITION_WORDS, ...words("count price ratio account name day seen opens zip nothing")],
    cases: 40,
  });

  const donor =
    'did,dname,age,possibility\n1,"{Peter/0.9, \'Pete, J.\'/0.4}","{28/0,7; 23/1}",0.8\n2,Mary,30,1\n3,,?,0.2\n';
  const donate = "did,sid,date,possibility\n1,10,2016-03-01,0.5\n2,10,2016-04-01,1\n3,11,2016-05-01,0.4\n";
  for (const folder of ["charity", "declared"]) {
    write(`${folder}/donor.csv`, donor);
    write(`${folder}/donate.csv`, donate);
  }
  const names = words("donor donate did dname age sid date possibility");
  fuzz("in fuzzy SQL", {
    job: "fuzzyQuery",
    file: "query.sql",
    samples: [
      "SELECT date FROM donate JOIN donor USING (did) WHERE dname = 'Peter' THRESHOLD 0.5 WITH POSSIBILITY >= 0.1",
      "(SELECT a.did AS x FROM donor a, donor b WHERE a.age < b.age OR NOT a.age IN (23)) EXCEPT SELECT sid FROM donate LIMIT 2;",
      "SELECT * FROM donor NATURAL JOIN donate INTERSECT SELECT d.*, sid, date FROM donor d JOIN donate g ON d.did = g.did",
    ],
    words: [
      ...CONDITION_WORDS,
      ...names,
      ..."SELECT|FROM|WHERE|UNION|JOIN|ON|AS|*|LIMIT 0|THRESHOLD 1|WITH POSSIBILITY > 0"
        .split("|")
        .map((word) => ` ${word} `),
    ],
    cases: 30,
  });

  fuzz("with a fuzzy schema", {
    job: "fuzzySchema",
    file: "declared/schema.sql",
    samples: [
      "/* gifts */ CREATE TABLE donor (did INTEGER PRIMARY KEY, dname VARCHAR(20) DEFAULT 'x' WITH POSSIBILITY 0.9) " +
        'WITH POSSIBILITY 0.8;\nCREATE TABLE IF NOT EXISTS "donate" (did INT NOT NULL, sid, date DATE, UNIQUE (date),\n' +
        "  PRIMARY KEY (did, sid), CONSTRAINT c FOREIGN KEY (did) REFERENCES donor (did) ON DELETE CASCADE);",
    ],
    words: [...CONDITION_WORDS, ...names, ...words("/* */ ; TEXT TIME UNIQUE REFERENCES POSSIBILITY")],
    cases: 30,
  });

  fuzz("on fuzzy values", {
    job: "fuzzyTable",
    file: "values/donor.csv",
    samples: [donor],
    words: [...VALUES, ...words("{ } {} / /0 /1 ; ''")],
    cases: 15,
  });
});
