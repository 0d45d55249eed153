import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { useTables } from "./harness.ts";

const { read, run, folder, save, worlds } = useTables([1, 4]);
const numbers = { request: { as: "number" } };
const texts = { request: { as: "text" } };
const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");
const column = async (cells, job, delimiter = ",") => {
  const table = await read(`id${delimiter}x\n${lines(cells.length, (row) => row + delimiter + cells[row])}`, {
    columns: "x",
    ...job,
  });
  return table.error ?? table.rows.flat();
};

describe("a file as people save it", () => {
  const clean = "town,rain,day\nZürich,12.5,2024-01-31\nBesançon,3,2024-02-01\nMálaga,0.25,2024-02-29\n";
  const rows = [
    ["Zürich", 12.5, "2024-01-31"],
    ["Besançon", 3, "2024-02-01"],
    ["Málaga", 0.25, "2024-02-29"],
  ];
  const utf16 = Buffer.from(`\ufeff${clean.replaceAll(",", "\t")}`, "utf16le");

  test.each(
    Object.entries({
      "as it is": clean,
      "with CRLF": clean.replaceAll("\n", "\r\n"),
      "with CR": clean.replaceAll("\n", "\r"),
      "with no last line end": clean.trimEnd(),
      "with a byte-order mark": `\ufeff${clean}`,
      "in UTF-16": utf16,
      "in big-endian UTF-16": Buffer.from(utf16).swap16(),
      "in Windows-1252": Buffer.from(clean, "latin1"),
      "with decomposed accents": clean.normalize("NFD"),
      gzipped: gzipSync(clean),
      "in two gzip members": Buffer.concat([gzipSync(clean.slice(0, 30)), gzipSync(clean.slice(30))]),
      "with semicolons and decimal commas": clean.replaceAll(",", ";").replaceAll(".", ","),
      "with bars": clean.replaceAll(",", "|"),
      "with runs of spaces": clean.replaceAll(",", "   ").replaceAll("\n", " \n "),
      "with padded cells": clean.replaceAll(",", " , "),
      "with every cell quoted": clean.replace(/[^,\n]+/g, '"$&"'),
      "with a delimiter ending each line": clean.replaceAll("\n", ",\n"),
      "with empty rows": `\n${clean.replace("\nB", "\n\n  \n,,\nB")},,\n\n`,
      "below a title": `Rain in 2024\n${clean}`,
      "below a padded title": `Rain in 2024,,\n,,\n${clean}`,
      "below notes": `Rain\nSource,Weather office\n\n${clean}`,
      "below comments": `# Exported: today, at noon, by hand\n# Source: "gauges\n${clean}`,
      "with a commented header": `#${clean}`,
      "below names for groups of columns": `Where,Weather,\n${clean}`,
      "below Excel's hint": `sep=;\n${clean.replaceAll(",", ";")}`,
      "with a row of units": clean.replace("\nZ", "\n,mm,\nZ"),
      "above a row of totals": `${clean}Total,15.75,\n`,
      "with day-first dates": clean.replace(/(\d{4})-(\d\d)-(\d\d)/g, "$3/$2/$1"),
      "with month-first dates": clean.replace(/(\d{4})-0(\d)-(\d\d)/g, "$2/$3/$1"),
      "with named months": clean.replace(/2024-01-(\d\d)/, "$1 Jan 2024").replace(/2024-02-(\d\d)/g, "$1-FEB-2024"),
    }),
  )("reads the same %s", async (_, content) => {
    expect(await read(content, { name: "rain.txt" })).toMatchObject({ names: ["town", "rain", "day"], rows });
  });

  test("the summary says how it was read", async () => {
    const { summary } = await read(gzipSync("Prices\n\na;b\n1,5;?\n2;x\n"));
    expect(summary).toContain(
      "as semicolon-separated text, gzip, UTF-8, with a header, decimal commas, 2 lines above the table left out: 2 rows, 2 columns, 1 cell missing.",
    );
  });

  test.each([
    ["numbers", "1,2,3\n4,5,6\n"],
    ["labels and numbers", "A,1,2,3\nB,4,5,6\n"],
    ["categories", "e,x,s\np,x,y\ne,b,s\ne,x,y\n"],
    ["a sparse first row", "5,,\n1,2,3\n4,5,6\n"],
    ["colours", "#ffffff,white,1\n#000000,black,2\nnone,clear,3\n"],
  ])("with no header, %s keep their first row", async (_, content) => {
    const { rows, names } = await read(content);
    expect(rows).toHaveLength(content.split("\n").length - 1);
    expect(names[0]).toBe("1");
  });

  test.each([
    ["country,2019,2020\nChad,1.5,2\nPeru,3,4\n", "country"],
    ["Letter,1,2,3\nT,2,8,3\nI,5,12,3\nD,4,11,6\nN,7,11,6\n", "Letter"],
    ["sky,play\nsunny,no\nrainy,yes\n", "sky"],
    ["name\nAnn Lee\nBo Chen\n", "name"],
  ])("finds the header of %j", async (content, name) => {
    expect((await read(content)).names[0]).toBe(name);
  });

  test("a row that is only called Total is data", async () => {
    expect((await read("firm,sales\nShell,5\nEni,3\nTotal,4\n")).rows).toHaveLength(3);
  });

  test("the summary points out what looks like a slip", async () => {
    const { summary } = await read("sky,wind\nsunny,1\nSunny.,2\nrainy,3\nrainy,n/a\n");
    expect(summary).toContain('Column "sky" has both "Sunny." and "sunny", which count as different values.');
    expect(summary).toContain('Column "wind" is text only because of "n/a"');
  });

  test("a stray accent is taken for Windows-1252", async () => {
    expect((await read(Buffer.from("id,name\n1,ni\xf1o \x80\n2,Smith\n", "latin1"))).rows[0]).toEqual([1, "niño €"]);
  });

  test("a short Polish table asks for its encoding", async () => {
    const content = Buffer.from("id,city\n1,Wroc\xb3aw\n2,Opole\n", "latin1");
    expect((await read(content)).error).toContain("--encoding");
    expect((await read(content, { options: { encoding: "windows-1250" } })).rows[0]).toEqual([1, "Wrocław"]);
  });

  test("a short Czech table asks for its encoding, and short Western ones need none", async () => {
    const table = (name) => Buffer.from(`id,name\n1,${name}\n2,Novák\n`, "latin1");
    for (const name of ["Plzeò", "Dvoøák", "Kuèera", "Dìèín", "Gdañsk", "Gyõr"]) {
      expect((await read(table(name))).error, name).toMatch(/in windows-1250.*--encoding/);
    }
    for (const name of ["Genève", "Liège", "Tromsø", "Niccolò", "Muñoz", "Simões", "Conceição", "3m³"]) {
      expect((await read(table(name))).rows[0]).toEqual([1, name]);
    }
  });

  test("units above text are left out where they are plain to see, and else asked about", async () => {
    const table = (second) => `name,height,weight\n${second}\nAl,tall,light\nBo,short,heavy\nCy,tall,heavy\n`;
    for (const units of [",[cm],(kg)", "-,-,-", "----,------,------"]) {
      expect((await read(table(units))).summary).toContain("a row of units left out: 3 rows");
    }
    expect((await read(table(",cm,kg"))).error).toContain("line 2: this row could be units or data");
    expect((await read(table(",cm,kg"), { options: { header: true } })).rows).toHaveLength(4);
    expect((await read(table("Di,tiny,m"))).rows).toHaveLength(4);
  });

  test("a header alone is a table with no rows", async () => {
    expect(await read("a,b\n")).toMatchObject({ names: ["a", "b"], rows: [] });
  });

  test("options overrule what is guessed", async () => {
    const options = { header: false, delimiter: ":", skip: 1, missing: ["-999", "none"], encoding: "windows-1252" };
    const { rows } = await read(Buffer.from("junk\n\x80:1\n?:-999\nnone:2\n", "latin1"), { options });
    expect(rows).toEqual([
      ["€", 1],
      ["?", null],
      [null, 2],
    ]);
  });
});

describe("quoted cells", () => {
  test("hold delimiters, quotes, padding and line breaks", async () => {
    const { rows, places } = await read('a,b\n"x, y"," ""z"" "\n"1\r\n\n2",5" nail\n"Heroes" (live),\n', texts);
    expect(rows).toEqual([
      ["x, y", ' "z" '],
      ["1\r\n\n2", '5" nail'],
      ['"Heroes" (live)', null],
    ]);
    expect(places).toEqual(["line 2", "line 3", "line 6"]);
  });

  test("that hold what looks like rows do not mislead the rank that starts inside them", async () => {
    const inner = lines(40_000, (row) => `${row},inner`);
    const { rows, places } = await read(`a,b\n1,"${inner}"\n2,"${inner}"\n3,end\n`, texts);
    expect(rows).toEqual([
      ["1", inner],
      ["2", inner],
      ["3", "end"],
    ]);
    expect(places[2]).toBe("line 80004");
  });

  test("random tables come back as they were written, with their lines", async () => {
    const cell = fc.string({
      unit: fc.constantFrom("a", "é", ",", '"', "\n", "\r", " ", "0123456789abcdefg"),
      maxLength: 5,
    });
    const table = fc
      .integer({ min: 1, max: 4 })
      .chain((width) =>
        fc.array(fc.array(cell, { minLength: width, maxLength: width }), { minLength: 1, maxLength: 25 }),
      );
    const property = fc.asyncProperty(table, fc.constantFrom("\n", "\r\n", "\r"), async (cells, ending) => {
      const written = cells.map(
        (row) =>
          row.map((text) => (/^$|^ | $|[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text)).join(",") +
          ending,
      );
      const header = cells[0].map((_, index) => `c${index}`).join(",") + ending;
      const { rows, places } = await read(header + written.join(""), {
        ...texts,
        options: { header: true, delimiter: ",", skip: 0 },
      });
      expect(rows).toEqual(cells.map((row) => row.map((text) => text || null)));
      expect(places).toEqual(
        cells.map((_, row) => `line ${(header + written.slice(0, row).join("")).split(/\r\n?|\n/).length}`),
      );
    });
    await fc.assert(property, { seed: 5, numRuns: 80 });
  });
});

describe("types and gaps are those of the whole column", () => {
  const many = (cell) => Array.from({ length: 300 }, () => cell);

  test("late text, or a late code, makes it text", async () => {
    expect((await column([...many("1.50"), "n/a"])).slice(-2)).toEqual(["1.50", "n/a"]);
    expect((await column([...many("12345"), "08123"])).slice(-2)).toEqual(["12345", "08123"]);
    expect(await column(["08123", "7"], numbers)).toEqual([8123, 7]);
  });

  test("one late cell settles the order of dates, or the decimal mark", async () => {
    expect((await column([...many("03/04/2020"), "04/13/2020"]))[0]).toBe("2020-03-04");
    expect((await column([...many("03/04/2020"), "13/04/2020"], { request: { as: "category" } }))[0]).toBe(
      "2020-04-03",
    );
    expect((await column([...many("1.234"), "1,5"], {}, ";"))[0]).toBe(1234);
    expect((await column([...many("1,234"), "1,5"], {}, "\t"))[0]).toBe(1.234);
  });

  test.each(["auto", "category"])("gaps, as %s", async (as) => {
    const job = { request: { as } };
    expect(await column(["1", "", "?", "*", "-", "NA", "NaN"], job)).toEqual([1, null, null, null, null, null, null]);
    expect(await column(["a", "-", "NA", "?"], job)).toEqual(["a", "-", null, null]);
    expect(await column(["DE", "NA", "?", "ZA"], job)).toEqual(["DE", "NA", null, "ZA"]);
  });

  test("gaps, as text", async () => {
    expect(await column(["NA", "?", "DE", "Peru"], texts)).toEqual([null, null, "DE", "Peru"]);
    expect(await column(["NA", "?", "DE"], texts)).toEqual(["NA", null, "DE"]);
  });

  test("categories are in order of value, and spellings of one number share a code", async () => {
    const table = await read("n,s\n10,b\n9,a\n?,?\n1e1,B\n9.0,b\n", { request: { as: "category" } });
    expect(table).toMatchObject({
      labels: [
        ["", "9", "10"],
        ["", "B", "a", "b"],
      ],
      missing: [1, 1],
    });
  });

  test("codes are as narrow as the whole dictionary allows", async () => {
    const cellsOf = (row) => [`k${row % 255}`, `k${row % 256}`, `a longer key ${row}`];
    const table = await read(`a,b,c\n${lines(66_000, (row) => cellsOf(row).join())}`);
    expect(table.codeBytes).toEqual([1, 2, 4]);
    expect(table.rows.every((cells, row) => cells.join() === cellsOf(row).join())).toBe(true);
  });

  test("an exact read loses no digit", async () => {
    const content = `id,price,double,endless,instant
9223372036854775807,12345678901234567.89,0.30000000000000004,123456789012345678901,2020-01-01T00:00:00.123456789
-9223372036854775808,?,1e-30,1,2020-01-01T00:00:00
`;
    expect(await read(content, { request: { exact: true } })).toMatchObject({
      kinds: ["wide", "wide", "number", "category", "category"],
      rows: [
        [
          "9223372036854775807",
          "12345678901234567.89",
          0.30000000000000004,
          "123456789012345678901",
          "2020-01-01T00:00:00.123456789",
        ],
        ["-9223372036854775808", null, 1e-30, "1", "2020-01-01T00:00:00"],
      ],
    });
    expect(await column(["1", "9007199254740993"])).toEqual(["1", "9007199254740993"]);
  });

  test("random numbers read as JavaScript reads them", async () => {
    const digits = (most) => fc.stringMatching(new RegExp(`^[0-9]{1,${most}}$`));
    const spelled = fc.oneof(
      fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
      fc.nat().map((n) => String(Math.sin(n) * 10 ** (n % 12))),
      fc.nat().map((n) => (Math.sin(n) * 10 ** ((n % 20) - 10)).toExponential(n % 19).replace(/e(.)(\d)$/, "e$10$2")),
      fc
        .tuple(fc.constantFrom("", "-"), digits(12), digits(12))
        .map(([sign, whole, fraction]) => `${sign}${whole}.${fraction}`),
      digits(20),
    );
    const cells = fc.sample(spelled, { seed: 1, numRuns: 6000 });
    expect(await column(cells, numbers)).toEqual(cells.map((cell) => Number(cell) + 0));
  });

  test("random instants read as Date reads them", async () => {
    const dates = fc.sample(
      fc.date({ min: new Date("0001-01-02"), max: new Date("9999-12-30"), noInvalidDate: true }),
      { seed: 2, numRuns: 1500 },
    );
    const cells = dates.map((date, row) => date.toISOString().replace("Z", ["Z", "+05:30", "-0800"][row % 3]));
    expect(await column(cells)).toEqual(cells.map((cell) => new Date(cell).toISOString()));
  });

  test("integers of every length, among gaps and signs", async () => {
    const cells = fc.sample(
      fc.stringMatching(/^(-?[0-9]{1,3}|[0-9]{1,15}|[0-9]{1,15}|[0-9]{1,15}|[1-8][0-9]{15}|\?)$/),
      { seed: 4, numRuns: 3000 },
    );
    expect(await column(cells, numbers)).toEqual(cells.map((cell) => (cell === "?" ? null : Number(cell) + 0)));
  });

  test("an exact read takes long digits for a double only if they are how it prints", async () => {
    const printed = Array.from({ length: 300 }, (_, index) => String(Math.abs(Math.sin(index + 1)) * 7));
    // Each column ends with a neighbour of a printed double.
    const last = printed.map((text, index) => text.slice(0, -1) + ((Number(text.at(-1)) + (index % 3)) % 10));
    const rows = [printed.map((_, index) => `c${index}`), printed, printed, last];
    const table = await read(
      lines(4, (row) => rows[row].join()),
      { request: { exact: true } },
    );
    expect(table.kinds.map((kind) => kind === "number")).toEqual(
      last.map((text) => String(Number(text)) === text.replace(/0+$/, "")),
    );
  });

  test.each([
    (y, m, d, clock) => `${d}/${m}/${y} ${clock}`,
    (y, m, d, clock) =>
      `${m}-${d}-${y} ${clock.replace(/^\d+/, (hour) => hour % 12 || 12)} ${Number.parseInt(clock, 10) < 12 ? "AM" : "PM"}`,
    (y, m, d, clock) => `${d}.${m}.${String(y).slice(2)} ${clock}`,
  ])("random local dates, spelling %#", async (spell) => {
    const dates = fc.sample(
      fc.date({ min: new Date("1970-01-01"), max: new Date("2060-01-01"), noInvalidDate: true }),
      { seed: 2, numRuns: 400 },
    );
    const cells = dates.map((date) =>
      spell(
        date.getUTCFullYear(),
        date.getUTCMonth() + 1,
        date.getUTCDate(),
        date.getUTCHours() + date.toISOString().slice(13, 19),
      ),
    );
    expect(await column(cells, numbers)).toEqual(dates.map((date) => date.toISOString().slice(0, 19)));
  });

  test("rare spellings", async () => {
    const rare = ["+5", ".5", "−2", "１２", '"1,234.5"', "1 234 567", "1E3", "-inf", "(2.5)", "3-"];
    expect(await column(rare, numbers)).toEqual([5, 0.5, -2, 12, 1234.5, 1234567, 1000, -Infinity, -2.5, -3]);
    expect(await column(["9:05", "12:00 AM", "1:30:15 pm", "25:10:00"])).toEqual([
      "09:05:00",
      "00:00:00",
      "13:30:15",
      "25:10:00",
    ]);
    expect(await column(["2020-03-01", '"Mar 1, 2020 9:00 PM"'])).toEqual([
      "2020-03-01T00:00:00",
      "2020-03-01T21:00:00",
    ]);
  });

  test("--timezone places times that name no zone", async () => {
    const cells = ["2020-07-01T12:00Z", "2020-07-01 12:00", "2020-01-01 12:00", "2020-01-01"];
    expect(await column(cells, { options: { timezone: "Europe/Paris" } })).toEqual(
      ["2020-07-01T12", "2020-07-01T10", "2020-01-01T11", "2019-12-31T23"].map((hour) => `${hour}:00:00Z`),
    );
  });
});

describe("what is broken or ambiguous stops at its earliest line", () => {
  const good = lines(20_000, (row) => `${row},${row}`);
  const exact = { request: { as: "number", exact: true, required: true } };

  test.each([
    [`a,b\n${good}5\n${good}6\n`, {}, "t.csv, line 20002: this row has 1 cell, and the header has 2"],
    ["a,b\n1,2\n\n1,2,3\n", {}, "line 4: this row has 3 cells"],
    ['a,b\n1,2\n3,"open\n4,5\n', {}, "line 3: a quote opens in this row and is never closed"],
    [`a,b\n${good}1,x\n${good}y,1\n`, numbers, 't.csv, line 20002, column "b": "x" is not a number'],
    ["a,b\n1,2019-02-28\n1,2019-02-30\n", numbers, 'line 3, column "b": "2019-02-30" is not a number, date or time'],
    ["a,b\n1,2\n3,2020-01-01\n", numbers, '"2020-01-01" and "2" in line 2 mix numbers with dates'],
    ["a,b\n1,03/04/2020\n", {}, /line 2, column "b": nothing settles .* --date-order/],
    ["a;b\n1;1.234\n", {}, /line 2, column "b": nothing settles .* --decimal/],
    ["a,b\n1,2020-01-01T10:00Z\n1,2020-01-01T10:00\n", {}, /line 3, .* with and without a zone; .* --timezone/],
    ["a,b\n1,9007199254740992\n1,9007199254740993\n", exact, 'line 3, column "b": "9007199254740993" is beyond 2^53'],
    ["a\ninf\n1e300\n9007199254740993\n", { request: { as: "number", exact: "integers" } }, 'line 4, column "a"'],
    ["a,b\n1,2\n1,?\n", exact, 'line 3, column "b": a value is needed'],
    ["a,b\nx,2\n?,3\n", { request: { as: "category", required: true } }, 'line 3, column "a": a value is needed'],
    [`a,b\n${good}${good}`, { objectTo: 19_999 }, "t.csv, line 20001: unwanted"],
    [
      Buffer.from(`a,b\n${good.repeat(6)}1,\xe9\n`, "latin1"),
      {},
      /line 120002: the text is not valid UTF-8; .*--encoding/,
    ],
    [Buffer.from("\ufeffa,b\n1,2\n3,\ud800\n", "utf16le"), {}, "line 3: the text is not valid UTF-16LE"],
    [gzipSync(`a,b\n${good}`).subarray(0, 70_000), {}, "t.csv is a damaged gzip file"],
    ["1,about 3,5\n2,4,9\n3,5,1\n", {}, "give --header or --no-header"],
    [Buffer.from("id,town\n1,\xcc\xee\xf1\xea\xe2\xe0\n", "latin1"), {}, "give --encoding"],
    ["", {}, "t.csv is empty"],
    [Buffer.from("504b030414000600", "hex"), {}, "save the sheet as CSV"],
  ])("case %#", async (content, job, message) => {
    expect((await read(content, job)).error).toMatch(message);
  });

  test("a path that is no file", async () => {
    expect(await run("read", { path: `${folder}/none.csv` })).toEqual({ error: "cannot read none.csv: no such file" });
    expect((await run("read", { path: folder })).error).toMatch("is a folder");
  });
});

describe("other formats", () => {
  test("BED, with track, browser and comment lines anywhere", async () => {
    const bed =
      'browser position chr1:1-9\ntrack name="a b"\n# note\nchr1\t0\t5\t"x\ntrack\tname=b\tuseScore=1\tx\n#chr1\t1\t2\ty\n2\t7\t9\n';
    for (const [name, content] of [
      ["t.bed", bed],
      ["t.BED.gz", gzipSync(bed)],
      ["unnamed", bed],
    ]) {
      expect(await read(content, { name })).toMatchObject({
        format: "bed",
        names: ["chrom", "start", "end", "name"],
        rows: [
          ["chr1", 0, 5, '"x'],
          ["2", 7, 9, null],
        ],
        places: ["line 4", "line 7"],
      });
    }
    expect((await read('"chr1","0","5"\n', { name: "t.bed" })).rows).toEqual([["chr1", 0, 5]]);
    expect((await read("chr1 0  5\n", { name: "t.bed" })).rows).toEqual([["chr1", 0, 5]]);
    expect((await read("chr1\t0\t5\nchr1\t3\t5\nchr1\t7\n", { name: "t.bed" })).error).toMatch(
      "line 3: this row has 2 cells",
    );
  });

  test("ARFF keeps its declared values and types", async () => {
    const head =
      "% about\n@RELATION r\n@attribute 'the grade' {1, 2,'it\\'s, so', NA}\n@ATTRIBUTE size REAL\n@attribute note string\n\n@DATA\n";
    expect(await read(`${head}2, 1.5, *\n% aside\n'it\\'s, so',?,"a\\nb"\nNA,3,?\n`, { name: "t.arff" })).toMatchObject(
      {
        names: ["the grade", "size", "note"],
        declared: [["1", "2", "it's, so", "NA"], undefined, undefined],
        rows: [
          ["2", 1.5, "*"],
          ["it's, so", null, "a\nb"],
          ["NA", 3, null],
        ],
      },
    );
    expect((await read(`${head}1,1,a\n3,1,a\n`, { name: "t.arff" })).error).toMatch(
      'line 9, column "the grade": "3" is not among',
    );
  });

  test("ARFF has the comments, separators, escapes and sparse rows of Weka's reader", async () => {
    const head = "@relation r\n@attribute n numeric % note\n@attribute c{no yes '?'}\n@attribute s string\n@data\n";
    const arff = (body) => read(head + body, { name: "t.arff" });
    const body = "007\tyes  a%b\n,\n1,'?',''\n2,?,'\\351\\%\\t'\n{1 yes}\n{0 5,2 \"x y\"} % note\n{}\n\x1a";
    expect((await arff(body)).rows).toEqual([
      [7, "yes", "a"],
      [1, "?", ""],
      [2, null, "é%\t"],
      [0, "yes", null],
      [5, "no", "x y"],
      [0, "no", null],
    ]);
    const refused = {
      "x,no,a": '"x" is not a number',
      "1,,a": "too few values",
      "1,no,a b": "too many values",
      "1,no,a,{5}": "has a weight",
      "1,no,'a": "never closed",
      "{1 no, 0 1}": "ascending order",
      "{3 1}": "from 0 to 2",
    };
    for (const [row, cause] of Object.entries(refused)) {
      expect((await arff(`${"1,no,a\n".repeat(30)}${row}\n`)).error).toMatch(new RegExp(`line 36.*${cause}`));
    }
  });

  test.each([
    ["MM/dd/yyyy", "03/04/2020", "2020-03-04"],
    ["yyyyMMddHHmm", "202003041730", "2020-03-04T17:30:00"],
    ["EEE, d MMM yy 'at' h:mm a Z", "Wed, 4 Mar 20 at 5:30 PM +0100", "2020-03-04T16:30:00Z"],
    ["HH.mm", "17.30", "17:30:00"],
  ])("an ARFF date follows the pattern %s", async (pattern, cell, value) => {
    const content = `@relation r\n@attribute d date "${pattern}"\n@data\n"${cell}"\n?\n`;
    expect((await read(content, { name: "t.arff" })).rows).toEqual([[value], [null]]);
    expect((await read(`${content}soon\n`, { name: "t.arff" })).error).toContain('line 6: "soon" does not fit');
  });

  test("BED has the separators and fields of its specification", async () => {
    const bed = (content, name = "t.bed") => read(content, { name });
    const twelve = "chr1\t0\t900\ta b\t0\t-\t0\t900\t255,128,100\t2\t100,200\t0,700\n";
    for (const request of [{}, { as: "category" }]) {
      const [cells] = (await read(twelve, { name: "t.bed", request })).rows;
      expect(cells).toEqual(["chr1", 0, 900, "a b", 0, "-", 0, 900, "255,128,100", 2, "100,200", "0,700"]);
    }
    expect((await read("1.1\t0\t5\n1.10\t1\t6\nNA\t1\t2\n", { name: "t.bed" })).labels[0]).toEqual([
      "",
      "1.1",
      "1.10",
      "NA",
    ]);
    const tabs = "chr1\t0\t5\tx\n";
    for (const content of [
      `${tabs.repeat(80)}chr2 7 \t9 y\n`,
      `${tabs}${tabs}chr2 7 9 y\n`,
      `${tabs}chr2\t\t7\t\t9\ty\n`,
    ]) {
      expect((await bed(content)).rows.at(-1)).toEqual(["chr2", 7, 9, "y"]);
    }
    expect((await bed(`${tabs.repeat(80)}chr1\t0\t5\tx\tlost\n`)).error).toContain("line 81: this row has 5 cells");
    expect((await bed("chr1\t0\t5\t1.5\n", "t.bedGraph")).names).toEqual(["chrom", "start", "end", "value"]);
  });

  test("a small file that leaves out billions of cells is refused", async () => {
    const attributes = lines(5000, (column) => `@attribute a${column} real`);
    const path = save("sparse.arff", `${attributes}@data\n${"{}\n".repeat(50_000)}`);
    const [{ error }] = await worlds[0].run("read", { path, columns: "1" });
    expect(error).toContain("leave out nearly all of 5,000 columns");
  });

  test("JSON Lines keep late keys, long integers, and text that looks like something else", async () => {
    const content =
      '{"id":9007199254740993,"s":"?","d":"2020-01-02"}\n\n{"s":"","id":1}\n{"s":"12","late":[1,12345678901234567890],"id":null}\n';
    expect(await read(content, { name: "t.jsonl", request: { exact: true } })).toMatchObject({
      names: ["id", "s", "d", "late"],
      types: ["integer", "text", "date", "text"],
      rows: [
        ["9007199254740993", "?", "2020-01-02", null],
        ["1", "", null, null],
        [null, "12", null, "[1,12345678901234567890]"],
      ],
    });
    const python = await read('{"a": NaN}\n{"a": -Infinity}\n{"a": NaN}\n', { name: "t.jsonl" });
    expect(python.rows.flat()).toEqual([null, -Infinity, null]);
    expect((await read('{"a":1}\n{"a":2}\n{"a":}\n', { name: "t.jsonl" })).error).toMatch(
      "t.jsonl, line 3: this line is not JSON",
    );
  });

  test("random JSON Lines read as JSON.parse reads them", async () => {
    const string = fc.string({
      unit: fc.oneof(fc.constantFrom(...'a"\\/\n\t\b,:{}é€'), fc.string({ unit: "grapheme", maxLength: 1 })),
    });
    const fields = {
      s: string,
      'a "long" and odd key': string,
      "a key of more than 16 bytes": fc.double({ noNaN: true, noDefaultInfinity: true }),
      b: fc.option(fc.boolean()),
    };
    const objects = fc.sample(fc.record(fields, { requiredKeys: [] }), { seed: 6, numRuns: 2000 });
    const ascii = (text) => text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
    const spellings = [
      JSON.stringify,
      (object) => ascii(JSON.stringify(object)),
      (object) => JSON.stringify(object, null, 1).replaceAll("\n", ""),
    ];
    const table = await read(
      lines(objects.length, (row) => spellings[row % 3](objects[row])),
      { name: "t.jsonl", request: { otherwise: "text" } },
    );
    const cell = (value) => (typeof value === "boolean" ? String(value) : value === 0 ? 0 : (value ?? null));
    expect(table.rows).toEqual(objects.map((object) => table.names.map((name) => cell(object[name]))));
  });

  // pyarrow wrote these in two row groups and pages of 50 rows, with dictionaries that overflow into plain pages.
  test.each([1, 2])("Parquet pages of version %i come back whole, wherever a rank starts", async (version) => {
    const content = readFileSync(new URL(`./pages-${version}.parquet`, import.meta.url));
    const rows = Array.from({ length: 300 }, (_, row) => {
      const word = row % 11 ? "é".repeat(row % 3) + (row >> 1) : "";
      const at = new Date((row - 50) * 1e9 + row)
        .toISOString()
        .replace(/(\.\d*?)0*Z/, "$1")
        .replace(/\.$/, "");
      const cells = [(row - 20) * 2 ** 33 + row, (row % 5) / 4, word, "x", (row - 9) / 100, at];
      return [row * row - 500, ...(row % 7 === 3 || (row >= 100 && row < 170) ? cells.fill(null) : cells), null];
    });
    expect((await read(content, { name: "t.parquet" })).rows).toEqual(rows);
  });

  test("Parquet keeps decimals, 64-bit integers and microseconds", async () => {
    const content = readFileSync(new URL("./types.parquet", import.meta.url));
    expect(
      await read(content, { name: "t.parquet", request: { exact: true }, options: { preview: true } }),
    ).toMatchObject({
      preview: ["1", null, "-3"],
      names: ["small", "big", "money", "ratio", "day", "moment", "instant", "clock", "word", "flag", "items"],
      rows: [
        [
          1,
          "9007199254740993",
          "-12345678901234567.89",
          0.1,
          "1969-12-31",
          "2020-01-02T03:04:05.000006",
          "2020-01-02T03:04:05Z",
          "09:30:00",
          "?",
          "true",
          "[1,2]",
        ],
        Array(11).fill(null),
        [
          -3,
          "4",
          "0.50",
          2,
          "2024-02-29",
          "1960-01-01T00:00:00",
          "1970-01-01T00:00:00Z",
          "23:59:59.5",
          "",
          "false",
          "[]",
        ],
      ],
    });
    expect((await read(content.subarray(0, 200), { name: "t.parquet" })).error).toMatch(
      "cannot read t.parquet as Parquet",
    );
  });

  test("a user's feeder delivers plain cells", async () => {
    const infos = [
      { name: "n", type: "decimal" },
      { name: "s", type: "text" },
      { name: "d", type: "date" },
    ];
    const cells = [
      [1.5, "007", new Date(0)],
      ["2", "", null],
      [3n, null, "2020-01-02"],
      [null, "?", 86_400_000],
      [4, "7", null],
    ];
    const rows = [
      [1.5, "007", "1970-01-01"],
      [2, "", null],
      [3, null, "2020-01-02"],
      [null, "?", "1970-01-02"],
      [4, "7", null],
    ];
    for (const request of [{}, { otherwise: "text" }, { as: "category" }]) {
      expect(await run("feed", { infos, cells, request })).toMatchObject({ rows, missing: [1, 1, 2] });
    }
    expect((await run("feed", { infos, cells, ...numbers })).error).toMatch(
      'memory, row 4, column "s": "?" is not a number',
    );
  });
});
