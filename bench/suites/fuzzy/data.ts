import { createHash } from "node:crypto";
import { link, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cached, dataFile, type Random } from "../../frame/index.ts";

const SCHEMA = `CREATE TABLE donor (did INTEGER PRIMARY KEY);
CREATE TABLE donate (did INTEGER REFERENCES donor);
`;

function whole(random: Random, below: number): number {
  return Math.floor(random() * below);
}

function degree(random: Random): number {
  return (1 + whole(random, 100)) / 100;
}

function folderOf(name: string, tables: Record<string, string>, schema?: string): Promise<string> {
  return cached(`fuzzy/${name}`, async (draft) => {
    await mkdir(draft);
    for (const [table, path] of Object.entries(tables)) await link(path, join(draft, `${table}.csv`));
    if (schema) await writeFile(join(draft, "schema.sql"), schema);
  });
}

/** Donors and their gifts, both in no order. Without degrees, some ages are missing. Text keys have 44 bytes. */
export async function charity(gifts: number, kind: "degrees" | "keys" | "crisp" | "text"): Promise<string> {
  const donors = Math.ceil(gifts / 10);
  const isCrisp = kind === "crisp";
  const size = `${gifts}${isCrisp || kind === "text" ? `-${kind}` : ""}`;
  const heading = isCrisp ? "" : ",possibility";
  const ending = (random: Random): string => (isCrisp ? "" : `,${degree(random)}`);
  const addresses: string[] = [];
  const key = (id: number): number | string => {
    if (kind !== "text") return id;
    addresses[id] ??= `${createHash("md5").update(String(id)).digest("hex")}@example.org`;
    return addresses[id];
  };
  const donor = await dataFile(`fuzzy/donor-${size}.csv`, function* (random) {
    yield `did,city,age${heading}`;
    const ids = Array.from({ length: donors }, (_, index) => ({ id: index + 1, order: random() }));
    for (const { id } of ids.sort((a, b) => a.order - b.order)) {
      const age = isCrisp && random() < 0.05 ? "" : 18 + whole(random, 70);
      yield `${key(id)},City ${whole(random, 500)},${age}${ending(random)}`;
    }
  });
  const donate = await dataFile(`fuzzy/donate-${size}.csv`, function* (random) {
    yield `did,sid,date,amount${heading}`;
    const days = Array.from({ length: 3650 }, (_, day) =>
      new Date(Date.UTC(2015, 0, 1 + day)).toISOString().slice(0, 10),
    );
    for (let row = 0; row < gifts; row++) {
      const gift = [
        key(1 + whole(random, donors)),
        whole(random, 1000),
        days[whole(random, 3650)],
        1 + whole(random, 1000),
      ];
      yield `${gift.join()}${ending(random)}`;
    }
  });
  return folderOf(`charity-${gifts}-${kind}`, { donor, donate }, kind === "keys" ? SCHEMA : undefined);
}

/** Two tables in which nearly every row has a distribution of its own, over two neighbouring values. */
export async function readings(rows: number): Promise<string> {
  const table = (name: string): Promise<string> =>
    dataFile(`fuzzy/readings-${name}-${rows}.csv`, function* (random) {
      yield "id,v,possibility";
      for (let id = 1; id <= rows; id++) {
        const value = whole(random, rows);
        yield `${id},"{${value}/${degree(random)}, ${value + 1}/${degree(random)}}",${degree(random)}`;
      }
    });
  return folderOf(`readings-${rows}`, { a: await table("a"), b: await table("b") });
}

export async function wideTable(rows: number, columns: number): Promise<string> {
  const t = await dataFile(`fuzzy/wide-${rows}x${columns}.csv`, function* (random) {
    yield `${Array.from({ length: columns }, (_, column) => `c${column + 1}`)},possibility`;
    for (let row = 0; row < rows; row++) {
      yield `${Array.from({ length: columns }, () => whole(random, 1000))},${degree(random)}`;
    }
  });
  return folderOf(`wide-${rows}x${columns}`, { t });
}
