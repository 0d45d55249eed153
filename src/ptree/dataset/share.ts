import type { Communicator } from "../../comm/index.ts";
import { TuttiError } from "../../control/errors.ts";
import { blockRange, type Share } from "../../parallel/index.ts";
import { together } from "../../table/index.ts";
import { Engine } from "../engine.ts";
import { LEAF_BYTES, type Slice } from "../slice.ts";
import type { SegmentEntry } from "./catalog.ts";
import { SLICE_RECORD_BYTES } from "./directory.ts";
import type { DatasetFile } from "./file.ts";
import { Piece } from "./piece.ts";

const MAX_RESIDENT_BYTES = 3.5 * 2 ** 30;
/** For the slices that conditions derive. */
const SPARE_BYTES = 256 * 2 ** 20;

/** At least what a segment's slices take in memory, where the last leaf of each is whole. */
function roomFor({ length, directoryLength }: SegmentEntry): number {
  return 2 * length + Math.ceil(directoryLength / SLICE_RECORD_BYTES) * 2 * LEAF_BYTES;
}

/** One rank's consecutive rows of a dataset. It reads slices when they are first needed, and keeps them while they fit. */
export class DatasetShare {
  readonly engine: Engine;
  readonly pieces: Piece[] = [];
  private readonly start: number;
  private readonly end: number;
  private top: number;
  private resident: Slice[] = [];

  constructor(
    readonly file: DatasetFile,
    share: Share,
  ) {
    const { start, end } = blockRange(share, file.rows);
    let first = 0;
    let bytes = SPARE_BYTES;
    for (const segment of file.catalog.segments) {
      const rows = { from: Math.max(0, start - first), to: Math.min(segment.rows, end - first) };
      first += segment.rows;
      if (rows.from >= rows.to) continue;
      this.pieces.push(new Piece(this, segment, rows));
      bytes = Math.min(bytes + roomFor(segment), MAX_RESIDENT_BYTES);
    }
    this.engine = new Engine(bytes);
    this.start = this.top = this.engine.arena.reserve(bytes);
    this.end = this.start + bytes;
  }

  /** Collective. Reads the directories of this rank's segments. */
  static async open(comm: Communicator, file: DatasetFile): Promise<DatasetShare> {
    const share = new DatasetShare(file, comm);
    await together(comm, () => Promise.all(share.pieces.map((piece) => piece.open())));
    return share;
  }

  /** Brings slices into the arena. They stay at least until the next call. */
  async load(slices: readonly Slice[]): Promise<void> {
    const absent = (): Slice[] => [...new Set(slices.filter((slice) => slice.isAbsent))];
    const room = (some: readonly Slice[]): number => some.reduce((sum, slice) => sum + slice.room, 0);
    if (this.top + room(absent()) > this.end) this.forget();
    const wanted = absent();
    if (this.top + room(wanted) > this.end) {
      throw new TuttiError("ERR_TUTTI_LIMIT", `one segment's slices need over ${MAX_RESIDENT_BYTES / 2 ** 30} GiB`);
    }
    const outcomes = await Promise.allSettled(
      wanted.map(async (slice) => {
        const address = this.top;
        this.top += slice.room;
        await slice.load!(this.engine.bytes.subarray(address, address + slice.byteLength));
        this.engine.settle(slice, address);
        this.resident.push(slice);
      }),
    );
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }

  /** Lets later slices reuse the memory of these, which is quicker than touching fresh pages. */
  forget(): void {
    for (const slice of this.resident) slice.address = 0;
    this.resident = [];
    this.top = this.start;
  }
}
