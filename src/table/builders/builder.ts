import { TuttiError } from "../../control/errors.ts";
import type { Codes, Vector } from "../columns.ts";
import type { ColumnInfo, ColumnRequest, TextHints } from "../feeder.ts";
import type { ReadSpace, Spans } from "../spans.ts";
import { Gaps } from "../values/gaps.ts";
import type { Spelling } from "../values/reading.ts";
import { isColumn, lengthOf, textsOf } from "../vectors.ts";

const CELLS_AT_ONCE = 8192;
const MAX_LENGTH = 2 ** 32 - 1;

/** What the builders of one read share. */
export interface Site {
  readonly space: ReadSpace;
  readonly gaps: Gaps;
  /** Set if the cells are text whose types are for the table to work out. */
  readonly hints: TextHints | undefined;
  /** How much of this rank's part has been delivered, as far as is known. */
  progress: number;
}

/** Collects one column of this rank's shard. */
export abstract class Builder {
  readonly gaps: Gaps;

  constructor(
    protected readonly site: Site,
    readonly info: ColumnInfo,
    readonly request: ColumnRequest,
    readonly spelling: Spelling,
  ) {
    // A chromosome may be called NA.
    this.gaps = info.certain && site.gaps.byDefault ? Gaps.inText([]) : site.gaps;
  }

  abstract addSpans(spans: Spans): void;

  addVector(vector: Vector): void {
    const rows = lengthOf(vector);
    const { space } = this.site;
    for (let from = 0; from < rows; from += CELLS_AT_ONCE) {
      const to = Math.min(from + CELLS_AT_ONCE, rows);
      if (isColumn(vector) && vector.kind === "text") this.addSpans(space.spansOfText(vector, from, to));
      else this.addSpans(space.spansOf(textsOf(vector, from, to, this.info.type)));
    }
  }
}

/** An array that is appended to. It aims at its final size, since pages cost nothing until they are written. */
export class Growing<Values extends Codes | Float64Array> {
  length = 0;
  private values: Values;

  constructor(
    private readonly site: Site,
    private readonly type: new (length: number) => Values,
  ) {
    this.values = new type(0);
  }

  append(more: ArrayLike<number>): void {
    const needed = this.length + more.length;
    if (needed > MAX_LENGTH) {
      throw new TuttiError("ERR_TUTTI_LIMIT", "one rank's part of a column exceeds 2^32 rows or bytes; use more ranks");
    }
    if (needed > this.values.length) {
      const factor = this.site.progress > 0 ? Math.min(1.5 / this.site.progress, 256) : 2;
      const grown = new this.type(Math.min(Math.ceil(needed * factor), MAX_LENGTH));
      grown.set(this.filled());
      this.values = grown;
    }
    this.values.set(more, this.length);
    this.length = needed;
  }

  filled(): Values {
    return this.values.subarray(0, this.length) as Values;
  }
}
