import { TuttiError } from "../control/errors.ts";
import type { RowRange } from "./forest.ts";

/** A square of an image, and the rows that its pixels have. Part or all of it may lie outside the image. */
export interface Quadrant extends RowRange {
  readonly x: number;
  readonly y: number;
  readonly size: number;
}

/** Puts pixels in Z (Peano) order, so that every quadrant is a range of rows. Only real pixels get a row. */
export class ZOrder {
  /** The least square with a side of a power of two that holds the image. */
  readonly root: Quadrant;

  constructor(
    readonly width: number,
    readonly height: number,
  ) {
    this.root = { x: 0, y: 0, size: 2 ** Math.ceil(Math.log2(Math.max(width, height))), start: 0, end: width * height };
  }

  /** Upper left, upper right, lower left, lower right. A single pixel has none. */
  quadrants(parent: Quadrant = this.root): Quadrant[] {
    const size = parent.size / 2;
    if (size < 1) return [];
    const inside = (from: number, limit: number): number => Math.max(0, Math.min(size, limit - from));
    let end = parent.start;
    return [0, 1, 2, 3].map((index) => {
      const [x, y, start] = [parent.x + (index & 1) * size, parent.y + (index >> 1) * size, end];
      end += inside(x, this.width) * inside(y, this.height);
      return { x, y, size, start, end };
    });
  }

  /** Where the pixels of some rows are. */
  positions({ start, end }: RowRange = this.root): { x: Uint32Array; y: Uint32Array } {
    const [x, y] = [new Uint32Array(end - start), new Uint32Array(end - start)];
    const visit = (quadrant: Quadrant): void => {
      const [from, to] = [Math.max(start, quadrant.start), Math.min(end, quadrant.end)];
      if (from >= to) return;
      if (quadrant.end - quadrant.start < quadrant.size ** 2) {
        this.quadrants(quadrant).forEach(visit);
        return;
      }
      for (let row = from; row < to; row++) {
        x[row - start] = quadrant.x + evenBits(row - quadrant.start);
        y[row - start] = quadrant.y + evenBits((row - quadrant.start) >>> 1);
      }
    };
    visit(this.root);
    return { x, y };
  }

  /** Pixels that are given line by line, in Z order. */
  arrange(pixels: ArrayLike<number>): Float64Array {
    const { width, root } = this;
    if (pixels.length !== root.end) {
      throw new TuttiError("ERR_TUTTI_ARGUMENT", `this image has ${root.end} pixels, not ${pixels.length}`);
    }
    const { x, y } = this.positions();
    return new Float64Array(root.end).map((_, row) => pixels[y[row] * width + x[row]]);
  }
}

function evenBits(word: number): number {
  let bits = word & 0x55555555;
  bits = (bits | (bits >>> 1)) & 0x33333333;
  bits = (bits | (bits >>> 2)) & 0x0f0f0f0f;
  bits = (bits | (bits >>> 4)) & 0x00ff00ff;
  return (bits | (bits >>> 8)) & 0xffff;
}
