import { allgather } from "../collectives/allgather.ts";
import { allreduce } from "../collectives/allreduce.ts";
import { alltoall } from "../collectives/alltoall.ts";
import { barrier } from "../collectives/barrier.ts";
import { broadcast } from "../collectives/broadcast.ts";
import { Call } from "../collectives/call.ts";
import { gather } from "../collectives/gather.ts";
import type { Group } from "../collectives/group.ts";
import { reduce } from "../collectives/reduce.ts";
import { reduceScatter } from "../collectives/reduce-scatter.ts";
import { Reduction } from "../collectives/reduction.ts";
import { exscan, scan } from "../collectives/scan.ts";
import { scatter } from "../collectives/scatter.ts";
import * as Signature from "../collectives/signature.ts";
import { TuttiError } from "../control/errors.ts";
import { apartFrom } from "../messaging/arrays.ts";
import { type Packed, pack } from "../messaging/values.ts";
import { badArgument, checkInto, checkIntoParts, checkOptions, checkParts, checkRank } from "./arguments.ts";
import type { CommunicatorContext } from "./context.ts";
import { Endpoint } from "./endpoint.ts";
import { Geometry } from "./grid.ts";
import type { Runtime } from "./runtime.ts";
import type {
  ArrayClass,
  ArrayOf,
  GridOptions,
  IntoOption,
  NamedOp,
  Peer,
  Reduced,
  Reducible,
  RootOption,
  TypedArray,
  UserOp,
} from "./types.ts";

type Into<Value> = IntoOption<ArrayOf<NoInfer<Value>>>;
type IntoParts<Value> = IntoOption<readonly ArrayOf<NoInfer<Value>>[]>;
type AnyInto = IntoOption<unknown>;

function packAll(parts: readonly unknown[]): Packed[] {
  const packed: Packed[] = new Array(parts.length);
  for (let index = 0; index < parts.length; index++) packed[index] = pack(parts[index]);
  return packed;
}

/**
 * A group of ranks, and a space in which their messages meet no others. Every rank makes the same collective calls in
 * the same order. A call's typed arrays belong to Tutti until it settles; other values are copied at the call.
 */
export class Communicator extends Endpoint {
  private collectives = 0;

  /** Settles once every rank has called it. */
  barrier(): Promise<void> {
    return this.attempt(() => barrier(this.begin(Signature.BARRIER, 0))) as Promise<void>;
  }

  /** The root's value. What the other ranks pass is ignored. */
  broadcast<Value extends TypedArray>(
    value: Value | null | undefined,
    options: RootOption & { readonly into: Value },
  ): Promise<Value>;
  broadcast<Value>(value: Value | null | undefined, options?: RootOption & Into<Value>): Promise<Value>;
  broadcast(value: unknown, options?: RootOption & AnyInto): Promise<unknown> {
    return this.attempt(() => {
      const root = this.root(options);
      const into = checkInto(options?.into);
      const packed = this.rank === root ? pack(value) : undefined;
      return broadcast(this.begin(Signature.BROADCAST, root), packed, root, into);
    });
  }

  /** The root's `parts[rank]`. What the other ranks pass is ignored. */
  scatter<Value>(
    parts: readonly Value[] | null | undefined,
    options?: RootOption & IntoOption<ArrayOf<Value>>,
  ): Promise<Value> {
    return this.attempt(() => {
      const root = this.root(options);
      const into = checkInto(options?.into);
      const packed = this.rank === root ? packAll(checkParts("parts", parts, this.size)) : [];
      return scatter(this.begin(Signature.SCATTER, root), packed, root, into);
    }) as Promise<Value>;
  }

  /** Every rank's value in rank order on the root, and `undefined` elsewhere. */
  gather<Value>(value: Value, options?: RootOption & IntoParts<Value>): Promise<Value[] | undefined> {
    return this.attempt(() => {
      const root = this.root(options);
      const into = this.rank === root ? checkIntoParts(options?.into, this.size) : undefined;
      const packed = pack(value);
      return gather(this.begin(Signature.GATHER, root), packed, root, into);
    }) as Promise<Value[] | undefined>;
  }

  /** Every rank's value, in rank order. */
  allgather<Value>(value: Value, options?: IntoParts<Value>): Promise<Value[]> {
    return this.attempt(() => {
      const into = checkIntoParts(checkOptions(options)?.into, this.size);
      const packed = pack(value);
      return allgather(this.begin(Signature.ALLGATHER, 0), packed, into);
    }) as Promise<Value[]>;
  }

  /** Sends `parts[r]` to rank r, and gives what each rank sent to this one, in rank order. */
  alltoall<Value>(parts: readonly Value[], options?: IntoParts<Value>): Promise<Value[]> {
    return this.attempt(() => {
      const into = checkIntoParts(checkOptions(options)?.into, this.size);
      const packed = packAll(checkParts("parts", parts, this.size));
      return alltoall(this.begin(Signature.ALLTOALL, 0), packed, into);
    }) as Promise<Value[]>;
  }

  /** All ranks' values combined on the root, and `undefined` elsewhere. */
  reduce<Value extends Reducible>(
    value: Value,
    op: NamedOp,
    options?: RootOption & Into<Value>,
  ): Promise<Reduced<Value> | undefined>;
  reduce<Value>(value: Value, op: UserOp<Value>, options?: RootOption & Into<Value>): Promise<Value | undefined>;
  reduce(value: unknown, op: unknown, options?: RootOption & AnyInto): Promise<unknown> {
    return this.attempt(() => {
      const root = this.root(options);
      const reduction = new Reduction(value, op, this.rank === root ? checkInto(options?.into) : undefined);
      return reduce(this.begin(Signature.REDUCE, root, reduction), reduction, root);
    });
  }

  /** All ranks' values combined. Every rank gets the same bits. */
  allreduce<Value extends Reducible>(value: Value, op: NamedOp, options?: Into<Value>): Promise<Reduced<Value>>;
  allreduce<Value>(value: Value, op: UserOp<Value>, options?: Into<Value>): Promise<Value>;
  allreduce(value: unknown, op: unknown, options?: AnyInto): Promise<unknown> {
    return this.attempt(() => {
      const reduction = new Reduction(value, op, checkInto(checkOptions(options)?.into));
      return allreduce(this.begin(Signature.ALLREDUCE, 0, reduction), reduction);
    });
  }

  /** All ranks' `parts[rank]` combined. */
  reduceScatter<Value extends Reducible>(
    parts: readonly Value[],
    op: NamedOp,
    options?: Into<Value>,
  ): Promise<Reduced<Value>>;
  reduceScatter<Value>(parts: readonly Value[], op: UserOp<Value>, options?: Into<Value>): Promise<Value>;
  reduceScatter(parts: readonly unknown[], op: unknown, options?: AnyInto): Promise<unknown> {
    return this.attempt(() => {
      const into = checkInto(checkOptions(options)?.into);
      const reductions = [...checkParts("parts", parts, this.size)].map((part, rank) =>
        rank === this.rank ? new Reduction(part, op, into) : new Reduction(apartFrom(into, part), op, undefined),
      );
      return reduceScatter(this.begin(Signature.REDUCE_SCATTER, 0, reductions[this.rank]), reductions);
    });
  }

  /** The values of ranks 0 to `rank` combined. */
  scan<Value extends Reducible>(value: Value, op: NamedOp, options?: Into<Value>): Promise<Reduced<Value>>;
  scan<Value>(value: Value, op: UserOp<Value>, options?: Into<Value>): Promise<Value>;
  scan(value: unknown, op: unknown, options?: AnyInto): Promise<unknown> {
    return this.attempt(() => {
      const reduction = new Reduction(value, op, checkInto(checkOptions(options)?.into));
      return scan(this.begin(Signature.SCAN, 0, reduction), reduction);
    });
  }

  /** The values of the ranks before this one combined, and `undefined` on rank 0. */
  exscan<Value extends Reducible>(
    value: Value,
    op: NamedOp,
    options?: Into<Value>,
  ): Promise<Reduced<Value> | undefined>;
  exscan<Value>(value: Value, op: UserOp<Value>, options?: Into<Value>): Promise<Value | undefined>;
  exscan(value: unknown, op: unknown, options?: AnyInto): Promise<unknown> {
    return this.attempt(() => {
      const reduction = new Reduction(value, op, checkInto(checkOptions(options)?.into));
      return exscan(this.begin(Signature.EXSCAN, 0, reduction), reduction);
    });
  }

  /** A communicator of the same ranks, whose messages never meet this one's. It sends nothing. */
  dup(): Communicator {
    return new Communicator(this.runtime, this.group, this.derive("dup"));
  }

  /** A communicator of the ranks with the same color, ordered by key and then by rank. Without a color, `undefined`. */
  split(color: number | string | boolean, key?: number): Promise<Communicator>;
  split(color: number | string | boolean | null | undefined, key?: number): Promise<Communicator | undefined>;
  async split(color: unknown, key: number = 0): Promise<Communicator | undefined> {
    if (color && typeof color === "object") throw badArgument("color", "a number, string or boolean", color);
    if (Number.isNaN(color)) throw badArgument("color", "a number, string or boolean", color);
    if (typeof key !== "number" || Number.isNaN(key)) throw badArgument("key", "a number", key);
    const context = this.derive("split");
    const choices = await this.compare(Signature.SPLIT, { color: color ?? null, key });
    if (color === undefined || color === null) return undefined;
    const ranks = [...choices.keys()].filter((rank) => choices[rank].color === color);
    ranks.sort((a, b) => choices[a].key - choices[b].key || a - b);
    return new Communicator(this.runtime, this.group.subset(ranks), context);
  }

  /** A communicator of the ranks on this rank's host. */
  async splitByHost(): Promise<Communicator> {
    return new Communicator(this.runtime, this.group.local, this.derive("splitByHost"));
  }

  /** The same ranks as a grid. An axis of length 0 is chosen so that the grid is as even as it can be. */
  async cartesian(dims: readonly number[], options?: GridOptions): Promise<Grid> {
    const geometry = new Geometry(dims, checkOptions(options)?.periodic ?? false, this.size);
    const context = this.derive("cartesian");
    const shapes = await this.compare(Signature.CARTESIAN, JSON.stringify(geometry));
    const odd = shapes.findIndex((shape) => shape !== shapes[0]);
    if (odd < 0) return new Grid(this.runtime, this.group, context, geometry);
    throw new TuttiError(
      "ERR_TUTTI_MISMATCH",
      `ranks disagree on the grid: rank 0 has ${shapes[0]}, but rank ${odd} has ${shapes[odd]}`,
    );
  }

  /**
   * A zeroed array that other ranks of this host read directly, which saves a copy in every call that it is passed to.
   * It is used like any other, and is an ordinary one where memory cannot be shared.
   */
  alloc<Result extends TypedArray>(type: ArrayClass<Result>, length: number): Result {
    if (!Number.isSafeInteger(length) || length < 0) throw badArgument("length", "a whole number", length);
    const bytes = length * type.BYTES_PER_ELEMENT;
    return Reflect.construct(type, [this.messenger.memory.allocateShared(bytes) ?? length]);
  }

  /** @internal */
  protected derive(origin: string): CommunicatorContext {
    this.checkUsable();
    return this.context.derive(origin);
  }

  private compare<Choice>(collective: number, choice: Choice): Promise<Choice[]> {
    return this.attempt(() => allgather(this.begin(collective, 0), pack(choice), undefined)) as Promise<Choice[]>;
  }

  private root(options: RootOption | undefined): number {
    return checkRank("root", checkOptions(options)?.root ?? 0, this.size);
  }

  /** Takes the next place in call order, so it comes after everything that can refuse the call. */
  private begin(collective: number, root: number, reduction?: Reduction): Call {
    this.checkUsable();
    const place = this.collectives;
    this.collectives = (place + 1) & 0x7fffffff;
    const signature = Signature.signatureOf(collective, root, reduction?.op, reduction?.operand);
    return this.runtime.record(
      new Call(this.messenger, this.group, this.context, place, signature, reduction?.length ?? 0, 0),
    );
  }
}

/** A communicator whose ranks are laid out in row-major order: the last axis varies fastest. */
export class Grid extends Communicator {
  readonly dims: readonly number[];
  readonly periodic: readonly boolean[];
  /** This rank's place along each axis. */
  readonly coords: readonly number[];

  /** @internal */
  constructor(
    runtime: Runtime,
    group: Group,
    context: CommunicatorContext,
    private readonly geometry: Geometry,
  ) {
    super(runtime, group, context);
    this.dims = geometry.dims;
    this.periodic = geometry.periodic;
    this.coords = geometry.coordsOf(this.rank);
  }

  /** When every rank moves data `by` steps along `axis`, whom this one gets it from and gives it to. `null` is off the edge. */
  shift(axis: number, by: number = 1): { source: Peer; dest: Peer } {
    if (!(axis in this.dims)) throw badArgument("axis", `a number from 0 to ${this.dims.length - 1}`, axis);
    const moved = (steps: number): Peer => this.rankAt(this.coords.with(axis, this.coords[axis] + steps));
    return { source: moved(-by), dest: moved(by) };
  }

  /** The rank at these coordinates, or `null` off the edge of an axis that does not wrap. */
  rankAt(coords: readonly number[]): Peer {
    return this.geometry.rankAt(coords);
  }

  coordsOf(rank: number): number[] {
    return this.geometry.coordsOf(checkRank("rank", rank, this.size));
  }

  override dup(): Grid {
    return new Grid(this.runtime, this.group, this.derive("dup"), this.geometry);
  }
}
