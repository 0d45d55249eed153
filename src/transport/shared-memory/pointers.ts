import type { System } from "./system.ts";

const HUGE_PAGE_BYTES = 2 * 2 ** 20;
/** Moving to huge pages costs about two copies of them, so it waits until this many have been made. */
const COPIES_BEFORE_MOVING = 4;

interface Located {
  readonly pointer: number;
  bytesCopied: number;
  /** When the buffer is next moved to huge pages. */
  moveAtBytes: number;
}

/**
 * Where a program's buffers lie in its process.
 *
 * The kernel pins every page that it copies across processes, which takes longer than the copy itself. So a buffer that
 * is copied again and again is moved to huge pages, as Linux would do by itself if it were set to.
 */
export class Pointers {
  private readonly known = new WeakMap<ArrayBufferLike, Located>();

  constructor(private readonly system: System) {}

  of(view: ArrayBufferView): number {
    const { buffer, byteOffset } = view;
    let located = this.known.get(buffer);
    if (located === undefined) {
      const moveAtBytes = COPIES_BEFORE_MOVING * (buffer.byteLength + HUGE_PAGE_BYTES);
      // A float from the start, since it outgrows an integer.
      located = { pointer: this.system.pointerTo(view) - byteOffset, bytesCopied: -0, moveAtBytes };
      this.known.set(buffer, located);
    }
    located.bytesCopied += view.byteLength;
    if (located.bytesCopied > located.moveAtBytes) {
      // The move fails while a neighbour is reading the pages, and costs little once it has been made.
      located.moveAtBytes *= 2;
      this.moveToHugePages(located.pointer, located.pointer + buffer.byteLength);
    }
    return located.pointer + byteOffset;
  }

  private moveToHugePages(start: number, end: number): void {
    // One at a time, since those at the ends may be refused for reaching into memory of another kind.
    for (let page = start - (start % HUGE_PAGE_BYTES); page < end; page += HUGE_PAGE_BYTES) {
      this.system.collapse(page, HUGE_PAGE_BYTES);
    }
  }
}
