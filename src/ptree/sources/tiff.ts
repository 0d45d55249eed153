// An image as a table: a row for each pixel, in Z order, so that a quadrant's rows are consecutive.
import type { GeoTIFF, GeoTIFFImage } from "geotiff";
import type { Communicator } from "../../comm/index.ts";
import { InputError } from "../../control/errors.ts";
import { blockRange } from "../../parallel/index.ts";
import {
  type Batch,
  type ColumnInfo,
  type Feeder,
  type InputFile,
  localFiles,
  type OpenOptions,
  type Part,
  together,
} from "../../table/index.ts";
import { ZOrder } from "../z-order.ts";

const MAX_PIXELS = 2 ** 32 - 1;
const FLOATING_POINT = 3;
/** Bits of NewSubfileType that mark an overview or a mask. */
const DERIVED_PAGE = 0b101;

interface Band {
  readonly page: GeoTIFFImage;
  readonly sample: number;
}

async function decoding<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (cause) {
    if (cause instanceof InputError) throw cause;
    throw new InputError(`cannot read ${name} as a TIFF image: ${(cause as Error).message ?? cause}`, { cause });
  }
}

/** The library reads ahead of what it needs, so the end of the file is not an error here. */
async function openTiff(file: InputFile): Promise<GeoTIFF> {
  const fetchSlice = async ({ offset, length }: { offset: number; length: number }): Promise<ArrayBuffer> => {
    const bytes = new Uint8Array(Math.max(0, Math.min(length, file.size - offset)));
    await file.read(bytes, offset, 0);
    return bytes.buffer;
  };
  const source = { fetch: (slices: { offset: number; length: number }[]) => Promise.all(slices.map(fetchSlice)) };
  return (await import("geotiff")).GeoTIFF.fromSource(source as never);
}

/** Bands are the samples of a pixel, and the further pages of a stack. */
async function bandsOf(tiff: GeoTIFF, name: string, size: number): Promise<Band[]> {
  const first = await tiff.getImage(0);
  const bands: Band[] = [];
  for (let index = 0, count = await tiff.getImageCount(); index < count; index++) {
    const page = await tiff.getImage(index);
    if (index > 0 && (page.fileDirectory.getValue("NewSubfileType") ?? 0) & DERIVED_PAGE) continue;
    if (page.getWidth() !== first.getWidth() || page.getHeight() !== first.getHeight()) {
      throw new InputError(`${name}: page ${index + 1} has another size than the first; save it as a file of its own`);
    }
    const block = page.isTiled ? "Tile" : "Strip";
    const offsets = await page.fileDirectory.loadValue(`${block}Offsets`);
    const lengths = await page.fileDirectory.loadValue(`${block}ByteCounts`);
    if (Array.from(offsets ?? []).some((offset, at) => Number(offset) + Number(lengths?.[at]) > size)) {
      throw new InputError(`${name} is cut short: some of its pixels lie past its end`);
    }
    for (let sample = 0; sample < page.getSamplesPerPixel(); sample++) bands.push({ page, sample });
  }
  return bands;
}

function spanOf(positions: Uint32Array): [from: number, to: number] {
  return [positions.reduce((a, b) => Math.min(a, b)), positions.reduce((a, b) => Math.max(a, b)) + 1];
}

async function readPixels(order: ZOrder, bands: readonly Band[], { comm, requests }: Part): Promise<Batch[]> {
  const rows = blockRange(comm, order.root.end);
  if (rows.start === rows.end) return [];
  const { x, y } = order.positions(rows);
  const [[left, right], [top, bottom]] = [spanOf(x), spanOf(y)];
  const vectors: (Uint32Array | Float64Array)[] = [x, y];
  for (const page of new Set(bands.map((band) => band.page))) {
    for (const raster of await page.readRasters({ window: [left, top, right, bottom] })) {
      const marker = page.getGDALNoData();
      const noData = marker !== null && raster instanceof Float32Array ? Math.fround(marker) : marker;
      const values = new Float64Array(x.length);
      for (let row = 0; row < values.length; row++) {
        const value = raster[(y[row] - top) * (right - left) + x[row] - left];
        values[row] = value === noData ? Number.NaN : value;
      }
      vectors.push(values);
    }
  }
  return [requests.map(({ column }) => vectors[column])];
}

/** Collective. The columns are x, y, band1, band2 and so on. */
export function openImage(comm: Communicator, path: string, options: OpenOptions): Promise<Feeder> {
  const { files = localFiles, name = path } = options;
  return together(comm, async () => {
    const file = await files.open(path);
    try {
      const bands = await decoding(name, async () => bandsOf(await openTiff(file), name, file.size));
      const order = new ZOrder(bands[0].page.getWidth(), bands[0].page.getHeight());
      if (order.root.end > MAX_PIXELS) throw new InputError(`${name} has over ${MAX_PIXELS} pixels`);
      const bandColumns = bands.map(({ page, sample }, index): ColumnInfo => {
        return {
          name: `band${index + 1}`,
          type: page.getSampleFormat(sample) === FLOATING_POINT ? "decimal" : "integer",
        };
      });
      return {
        name,
        format: `a TIFF image of ${order.width} x ${order.height} pixels`,
        columns: [{ name: "x", type: "integer" }, { name: "y", type: "integer" }, ...bandColumns],
        async *read(part: Part): AsyncIterable<Batch> {
          yield* await decoding(name, () => readPixels(order, bands, part));
        },
        close: () => file.close(),
      } satisfies Feeder;
    } catch (error) {
      await file.close();
      throw error;
    }
  });
}
