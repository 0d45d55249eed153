import { TuttiError } from "../control/errors.ts";
import { useBaselineCompiler } from "./compiler-flags.ts";

const PAGE_BYTES = 65_536;
const CACHE_LINE_BYTES = 64;
/** In an arena of this size, one call of a kernel can take long. */
const LONG_CALL_BYTES = 4 * 2 ** 20;

/** WebAssembly addresses have 32 bits. */
export const ARENA_LIMIT = 2 ** 32;

/** A compiled AssemblyScript module. The build writes one into `compiled/` for each file in `assembly/`. */
export class Kernel<Exports> {
  private module: WebAssembly.Module | undefined;

  constructor(private readonly base64: string) {}

  /** @internal Node's types have no `WebAssembly`. */
  instantiate(memory: WebAssembly.Memory): Exports {
    this.module ??= new WebAssembly.Module(Buffer.from(this.base64, "base64"));
    return new WebAssembly.Instance(this.module, { env: { memory } }).exports as Exports;
  }
}

export interface ArrayType<View> {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBuffer, byteOffset: number, length: number): View;
}

/**
 * Memory that kernels can address: an array's `byteOffset` is its pointer.
 *
 * The size is fixed, because growing a WebAssembly memory empties every view of it. A page costs nothing until it is
 * first touched, so ask for the most that the work could need. The garbage collector frees the arena as a whole.
 */
export class Arena {
  readonly buffer: ArrayBuffer;
  private readonly memory: WebAssembly.Memory;
  // Address 0 stays free to mean "none".
  private top = CACHE_LINE_BYTES;

  constructor(bytes: number) {
    if (bytes > ARENA_LIMIT) throw exhausted(bytes, ARENA_LIMIT);
    // The spare page absorbs alignment, and vector loads that reach past the last array.
    const pages = Math.min(Math.ceil(bytes / PAGE_BYTES) + 1, ARENA_LIMIT / PAGE_BYTES);
    this.memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
    this.buffer = this.memory.buffer;
  }

  /** The kernel's functions, working on this arena. */
  load<Exports>(kernel: Kernel<Exports>, longCalls: boolean = this.buffer.byteLength >= LONG_CALL_BYTES): Exports {
    // V8 starts with its baseline compiler, and moves a function on only between calls.
    if (longCalls) useBaselineCompiler(false);
    return kernel.instantiate(this.memory);
  }

  /** The address of `bytes` unused bytes. They are zero unless `rewind` gave them back. */
  reserve(bytes: number, alignment: number = CACHE_LINE_BYTES): number {
    const address = Math.ceil(this.top / alignment) * alignment;
    if (address + bytes > this.buffer.byteLength) throw exhausted(address + bytes, this.buffer.byteLength);
    this.top = address + bytes;
    return address;
  }

  allocate<View>(type: ArrayType<View>, length: number): View {
    return new type(this.buffer, this.reserve(length * type.BYTES_PER_ELEMENT), length);
  }

  /** A point to `rewind` to. */
  mark(): number {
    return this.top;
  }

  /** Gives back everything reserved since `mark`. */
  rewind(mark: number): void {
    this.top = mark;
  }
}

function exhausted(needed: number, limit: number): TuttiError {
  const mebibytes = (bytes: number): number => Math.ceil(bytes / 2 ** 20);
  return new TuttiError(
    "ERR_TUTTI_LIMIT",
    `this rank needs ${mebibytes(needed)} MiB of kernel memory and has ${mebibytes(limit)} MiB; use more ranks`,
  );
}
