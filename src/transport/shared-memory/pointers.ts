import type { System } from "./system.ts";

const HUGE_PAGE_BYTES = 2 * 2 ** 20;
/** Moving to huge pages costs about two copies of them, so it waits until this many have been made. */
const COPIES_BEFORE_MOVING = 4;

interface Located {
  readonly pointer: number;
  /** How much more has to be copied before the buffer is moved to huge pages. */
  bytesUntilMoving: number;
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
      const bytesUntilMoving = COPIES_BEFORE_MOVING * (buffer.byteLength + HUGE_PAGE_BYTES);
      located = { pointer: this.system.pointerTo(view) - byteOffset, bytesUntilMoving };
      this.known.set(buffer, located);
    }
    located.bytesUntilMoving -= view.byteLength;
    if (located.bytesUntilMoving < 0) {
      located.bytesUntilMoving = Number.POSITIVE_INFINITY;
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
