// A link made of two single-producer rings, one a direction, in memory that both ends can see.
//
// A ring is a row of cells and a data area. A cell holds one frame's number, header and, if it is small, payload, so
// that a short message costs one cache miss. Larger payloads follow each other in the data area; both ends work out
// where from their sizes. The reader reports what it has freed in batches, and the writer looks at that report only
// when the ring seems full.
import type { Arena } from "../kernels/arena.ts";
import { HEADER_BYTES, type Link } from "./transport.ts";

const CELLS = 256;
const CELL_BYTES = 128;
const CELL_HEADER = 8;
const CELL_PAYLOAD = CELL_HEADER + HEADER_BYTES;
const INLINE_LIMIT = CELL_BYTES - CELL_PAYLOAD;

// Byte offsets in a ring. Words that change at different times stay out of each other's cache lines.
const CELLS_FREED = 0;
const DATA_FREED = 4;
const READER_STATE = 128;
const FIRST_CELL = 4096;
const DATA = FIRST_CELL + CELLS * CELL_BYTES;

const AWAKE = 0;
const WANTS_FRAMES = 1;
const WANTS_ROOM = 2;

export function ringBytes(dataBytes: number): number {
  return DATA + dataBytes;
}

const wholeLines = (bytes: number): number => (bytes + 63) & ~63;

export class RingLink implements Link {
  readonly frameLimit: number;
  outHeader = 0;
  outPayload = 0;
  inHeader = 0;
  inPayload = 0;
  inBytes = 0;

  private readonly words: Int32Array;
  // All counters wrap at 32 bits, so only their differences mean anything.
  private cellsWritten = 0;
  private dataWritten = 0;
  private cellsKnownFree = 0;
  private dataKnownFree = 0;
  private cellsRead = 0;
  private dataRead = 0;
  private cellsReported = 0;
  private dataReported = 0;
  private full = false;

  /** `dataBytes` is a power of two. `ringBell` wakes the peer. */
  constructor(
    arena: Arena,
    private readonly outgoing: number,
    private readonly incoming: number,
    private readonly dataBytes: number,
    private readonly ringBell: () => void,
  ) {
    this.words = new Int32Array(arena.buffer);
    this.frameLimit = dataBytes / 4;
  }

  reserve(bytes: number): boolean {
    const inline = bytes <= INLINE_LIMIT;
    const start = inline ? this.dataWritten : this.place(this.dataWritten, bytes);
    const end = inline ? start : (start + wholeLines(bytes)) | 0;
    if (!this.fits(end)) {
      this.cellsKnownFree = Atomics.load(this.words, (this.outgoing + CELLS_FREED) >> 2);
      this.dataKnownFree = Atomics.load(this.words, (this.outgoing + DATA_FREED) >> 2);
      this.full = !this.fits(end);
      if (this.full) return false;
    }
    const cell = this.outgoing + FIRST_CELL + (this.cellsWritten & (CELLS - 1)) * CELL_BYTES;
    this.words[(cell >> 2) + 1] = bytes;
    this.outHeader = cell + CELL_HEADER;
    this.outPayload = inline ? cell + CELL_PAYLOAD : this.outgoing + DATA + (start & (this.dataBytes - 1));
    this.dataWritten = end;
    return true;
  }

  commit(): void {
    this.cellsWritten = (this.cellsWritten + 1) | 0;
    Atomics.store(this.words, (this.outHeader - CELL_HEADER) >> 2, this.cellsWritten);
    this.wakeIf(WANTS_FRAMES);
  }

  peek(): boolean {
    const cell = this.incoming + FIRST_CELL + (this.cellsRead & (CELLS - 1)) * CELL_BYTES;
    if (Atomics.load(this.words, cell >> 2) !== ((this.cellsRead + 1) | 0)) return false;
    const bytes = this.words[(cell >> 2) + 1];
    this.inBytes = bytes;
    this.inHeader = cell + CELL_HEADER;
    this.inPayload =
      bytes <= INLINE_LIMIT
        ? cell + CELL_PAYLOAD
        : this.incoming + DATA + (this.place(this.dataRead, bytes) & (this.dataBytes - 1));
    return true;
  }

  release(): void {
    const bytes = this.inBytes;
    this.cellsRead = (this.cellsRead + 1) | 0;
    if (bytes > INLINE_LIMIT) this.dataRead = (this.place(this.dataRead, bytes) + wholeLines(bytes)) | 0;
    // Holding back an eighth cannot stall the writer: a frame and the gap before it take half the ring at most.
    if (
      ((this.cellsRead - this.cellsReported) | 0) >= CELLS >> 3 ||
      ((this.dataRead - this.dataReported) | 0) >= this.dataBytes >> 3
    ) {
      this.report();
    }
  }

  /** Asks the peer to ring our bell. Poll once more afterwards: it may have written just before it could see this. */
  sleep(): void {
    Atomics.store(this.words, (this.incoming + READER_STATE) >> 2, WANTS_FRAMES | (this.full ? WANTS_ROOM : 0));
  }

  resume(): void {
    Atomics.store(this.words, (this.incoming + READER_STATE) >> 2, AWAKE);
  }

  private report(): void {
    this.cellsReported = this.cellsRead;
    this.dataReported = this.dataRead;
    Atomics.store(this.words, (this.incoming + CELLS_FREED) >> 2, this.cellsRead);
    Atomics.store(this.words, (this.incoming + DATA_FREED) >> 2, this.dataRead);
    this.wakeIf(WANTS_ROOM);
  }

  private wakeIf(wish: number): void {
    const state = (this.outgoing + READER_STATE) >> 2;
    if ((Atomics.load(this.words, state) & wish) !== 0 && Atomics.exchange(this.words, state, AWAKE) !== AWAKE) {
      this.ringBell();
    }
  }

  /** A payload is never split, so one that would pass the end of the data area starts the next lap. */
  private place(position: number, bytes: number): number {
    const left = this.dataBytes - (position & (this.dataBytes - 1));
    return bytes > left ? (position + left) | 0 : position;
  }

  private fits(dataEnd: number): boolean {
    return (
      ((this.cellsWritten - this.cellsKnownFree) | 0) < CELLS && ((dataEnd - this.dataKnownFree) | 0) <= this.dataBytes
    );
  }
}
