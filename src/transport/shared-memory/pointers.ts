import type { System } from "./system.ts";

const HUGE_PAGE_BYTES = 2 * 2 ** 20;
/** A move costs about two copies of the page, so the first waits until four have been made. */
const FIRST_PAUSE_BYTES = 4 * HUGE_PAGE_BYTES;
const LONGEST_PAUSE_BYTES = 128 * HUGE_PAGE_BYTES;

/** In bytes copied to or from one huge page's worth of addresses. */
interface Traffic {
  untilMove: number;
  pause: number;
}

/**
 * Where a program's arrays lie in its process.
 *
 * The kernel pins every page that it copies across processes, which takes longer than the copy itself. So memory that
 * is copied again and again is moved to huge pages, as Linux would do by itself if it were set to. The count goes by
 * address, because a loop's fresh results keep landing in the same memory.
 */
export class Pointers {
  private readonly traffic = new Map<number, Traffic>();

  constructor(private readonly system: System) {}

  of(view: ArrayBufferView): number {
    const start = this.system.pointerTo(view);
    const end = start + view.byteLength;
    for (let page = Math.floor(start / HUGE_PAGE_BYTES); page * HUGE_PAGE_BYTES < end; page++) {
      this.count(page, Math.min(end, (page + 1) * HUGE_PAGE_BYTES) - Math.max(start, page * HUGE_PAGE_BYTES));
    }
    return start;
  }

  private count(page: number, bytes: number): void {
    let traffic = this.traffic.get(page);
    if (traffic === undefined) {
      traffic = { untilMove: FIRST_PAUSE_BYTES, pause: FIRST_PAUSE_BYTES };
      this.traffic.set(page, traffic);
    }
    traffic.untilMove -= bytes;
    if (traffic.untilMove > 0) return;
    // The move fails while a neighbour is reading the pages, and costs little once it has been made.
    traffic.untilMove = traffic.pause;
    traffic.pause = Math.min(2 * traffic.pause, LONGEST_PAUSE_BYTES);
    this.system.collapse(page * HUGE_PAGE_BYTES, HUGE_PAGE_BYTES);
  }
}
