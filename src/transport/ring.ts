// A link made of two single-producer rings, one a direction, in memory that both ends can see.
//
// A ring is a row of cells and a data area. A cell holds one frame's number, header and, if it is small, payload, so
// that a short message costs one cache miss. Larger payloads follow each other in the data area; both ends work out
// where from their sizes. The reader reports what it has freed in batches, and the writer looks at that report only
// when the ring seems full.
import type { Arena } from "../kernels/arena.ts";
import type { Baton, Link } from "./transport.ts";

enum Cell {
  Count = 256,
  Bytes = 128,
  Header = 8,
  /** After the frame's number, its size and its header. */
  Payload = 48,
  InlineLimit = Bytes - Payload,
}

/** Byte offsets in a ring. Words that change at different times stay out of each other's cache lines. */
enum At {
  CellsFreed = 0,
  DataFreed = 4,
  ReaderState = 128,
  Baton = 256,
  Cells = 4096,
  Data = Cells + 32_768,
}

enum Reader {
  Awake = 0,
  WantsFrames = 1,
  WantsRoom = 2,
}

export function ringBytes(dataBytes: number): number {
  return At.Data + dataBytes;
}

const wholeLines = (bytes: number): number => (bytes + 63) & ~63;

export class RingLink implements Link, Baton {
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
    const inline = bytes <= Cell.InlineLimit;
    const start = inline ? this.dataWritten : this.place(this.dataWritten, bytes);
    const end = inline ? start : (start + wholeLines(bytes)) | 0;
    if (!this.fits(end)) {
      this.cellsKnownFree = Atomics.load(this.words, (this.outgoing + At.CellsFreed) >> 2);
      this.dataKnownFree = Atomics.load(this.words, (this.outgoing + At.DataFreed) >> 2);
      this.full = !this.fits(end);
      if (this.full) return false;
    }
    const cell = this.outgoing + At.Cells + (this.cellsWritten & (Cell.Count - 1)) * Cell.Bytes;
    this.words[(cell >> 2) + 1] = bytes;
    this.outHeader = cell + Cell.Header;
    this.outPayload = inline ? cell + Cell.Payload : this.outgoing + At.Data + (start & (this.dataBytes - 1));
    this.dataWritten = end;
    return true;
  }

  commit(): void {
    this.cellsWritten = (this.cellsWritten + 1) | 0;
    Atomics.store(this.words, (this.outHeader - Cell.Header) >> 2, this.cellsWritten);
    this.wakeIf(Reader.WantsFrames);
  }

  peek(): boolean {
    const cell = this.incoming + At.Cells + (this.cellsRead & (Cell.Count - 1)) * Cell.Bytes;
    if (Atomics.load(this.words, cell >> 2) !== ((this.cellsRead + 1) | 0)) return false;
    const bytes = this.words[(cell >> 2) + 1];
    this.inBytes = bytes;
    this.inHeader = cell + Cell.Header;
    this.inPayload =
      bytes <= Cell.InlineLimit
        ? cell + Cell.Payload
        : this.incoming + At.Data + (this.place(this.dataRead, bytes) & (this.dataBytes - 1));
    return true;
  }

  release(): void {
    const bytes = this.inBytes;
    this.cellsRead = (this.cellsRead + 1) | 0;
    if (bytes > Cell.InlineLimit) this.dataRead = (this.place(this.dataRead, bytes) + wholeLines(bytes)) | 0;
    // Holding back an eighth cannot stall the writer: a frame and the gap before it take half the ring at most.
    if (
      ((this.cellsRead - this.cellsReported) | 0) >= Cell.Count >> 3 ||
      ((this.dataRead - this.dataReported) | 0) >= this.dataBytes >> 3
    ) {
      this.report();
    }
  }

  /** Asks the peer to ring our bell. Poll once more afterwards: it may have written just before it could see this. */
  sleep(): void {
    Atomics.store(
      this.words,
      (this.incoming + At.ReaderState) >> 2,
      Reader.WantsFrames | (this.full ? Reader.WantsRoom : 0),
    );
  }

  resume(): void {
    Atomics.store(this.words, (this.incoming + At.ReaderState) >> 2, Reader.Awake);
  }

  holdOut(ticket: number): void {
    Atomics.store(this.words, (this.incoming + At.Baton) >> 2, (ticket << 1) | 1);
  }

  takeBack(): boolean {
    return Atomics.exchange(this.words, (this.incoming + At.Baton) >> 2, 0) !== 0;
  }

  grab(ticket: number): boolean {
    const held = (ticket << 1) | 1;
    return Atomics.compareExchange(this.words, (this.outgoing + At.Baton) >> 2, held, 0) === held;
  }

  private report(): void {
    this.cellsReported = this.cellsRead;
    this.dataReported = this.dataRead;
    Atomics.store(this.words, (this.incoming + At.CellsFreed) >> 2, this.cellsRead);
    Atomics.store(this.words, (this.incoming + At.DataFreed) >> 2, this.dataRead);
    this.wakeIf(Reader.WantsRoom);
  }

  private wakeIf(wish: number): void {
    const state = (this.outgoing + At.ReaderState) >> 2;
    if (
      (Atomics.load(this.words, state) & wish) !== 0 &&
      Atomics.exchange(this.words, state, Reader.Awake) !== Reader.Awake
    ) {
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
      ((this.cellsWritten - this.cellsKnownFree) | 0) < Cell.Count &&
      ((dataEnd - this.dataKnownFree) | 0) <= this.dataBytes
    );
  }
}
