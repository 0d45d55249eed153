// Damages a dataset and then makes its checksums right again, following docs/dataset-format.md, so that the reader
// behind the checksums is reached.
import { crc32 } from "node:zlib";
import { mutate, pick } from "./mutate.ts";

const ODD_VALUES = [
  null,
  undefined,
  -1,
  0,
  1,
  0.5,
  19,
  400,
  524_288,
  524_289,
  2 ** 32,
  1e300,
  true,
  "",
  [],
  {},
  [null],
];
const WORDS = ["number", "wide", "text", "integer", "decimal", "date", "datetime", "time", "bed", "__proto__"];
const ODD_BYTES = [0, 1, 2, 3, 8, 17, 32, 33, 63, 64, 65, 127, 128, 255];

function changeCatalog(random, catalog) {
  const places = [];
  const visit = (parent) => {
    for (const [key, value] of Object.entries(parent)) {
      places.push([parent, key]);
      if (value && typeof value === "object" && (key !== "preview" || random() < 0.2)) visit(value);
    }
  };
  visit(catalog);
  const [parent, key] = pick(random, places);
  const old = parent[key];
  if (Array.isArray(parent) && random() < 0.5) parent.splice(key, random() * 2, ...(random() < 0.5 ? [old] : []));
  else if (random() < 0.6 && typeof old === "string") parent[key] = pick(random, WORDS);
  else if (random() < 0.6 && typeof old === "number") parent[key] += pick(random, [-56, -8, -1, 1, 8, 8192]);
  else parent[key] = pick(random, ODD_VALUES);
}

function renewChecksums(segment, columns, rows) {
  const last = BigInt(Math.ceil(rows / 8192) - 1);
  for (let record = 0; record < 56 * columns; record += 56) {
    try {
      let offset = Number(segment.readBigUInt64LE(record + 40));
      const next = (length) => {
        offset += length;
        return crc32(segment.subarray(offset - length, offset));
      };
      for (let bit = 0, slice = segment.readUInt32LE(record + 4); bit <= segment[record + 1]; bit++, slice += 24) {
        const mixed = segment.readBigUInt64LE(slice);
        const padding = (mixed >> last) & 1n ? 1024 * (Number(last) + 1) - Math.ceil(rows / 8) : 0;
        segment.writeUInt32LE(next(1024 * mixed.toString(2).replaceAll("0", "").length - padding), slice + 20);
      }
      segment.writeUInt32LE(next(segment.readUInt32LE(record + 48)), record + 52);
    } catch {
      // This record now points outside the segment.
    }
  }
}

export function forge(random, samples) {
  const file = Buffer.from(pick(random, samples));
  const catalogAt = Number(file.readBigUInt64LE(16));
  const catalog = JSON.parse(file.toString("utf8", catalogAt));
  const part = random();
  if (part < 0.65) {
    const entry = pick(random, catalog.segments);
    const segment = file.subarray(entry.offset, entry.offset + entry.length);
    const reach = pick(random, [56 * catalog.columns.length, entry.directoryLength, entry.length]);
    for (let count = 1 + 3 * random() ** 2; count >= 1; count--) {
      const at = Math.floor(random() * reach);
      segment[at] = random() < 0.5 ? pick(random, ODD_BYTES) : segment[at] ^ (1 << (random() * 8));
    }
    renewChecksums(segment, catalog.columns.length, entry.rows);
    entry.directoryChecksum = crc32(segment.subarray(0, entry.directoryLength));
  } else if (part < 0.95) changeCatalog(random, catalog);
  const text = Buffer.from(JSON.stringify(catalog));
  const bytes = part < 0.95 ? text : mutate(random, [text], WORDS);
  file.writeUInt32LE(crc32(bytes), 12);
  file.writeBigUInt64LE(BigInt(bytes.length), 24);
  if (random() < 0.02) file[8 + Math.floor(24 * random())] = pick(random, ODD_BYTES);
  file.writeUInt32LE(crc32(file.subarray(0, 60)), 60);
  return Buffer.concat([file.subarray(0, catalogAt), bytes]);
}
