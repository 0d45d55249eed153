// The Linux calls that Node does not offer.

import { constants } from "node:fs";
import { createRequire } from "node:module";
import type * as Koffi from "koffi";
import type { Arena } from "../../kernels/arena.ts";

const MFD_CLOEXEC = 1;
const O_CLOEXEC = 0x80000;
const PROT_READ_WRITE = 3;
const MAP_SHARED_FIXED = 0x11;
const MADV_REMOVE = 9;
const MADV_COLLAPSE = 25;
const PR_SET_PTRACER = 0x59616d61;
/** The kernel copies less than 2 GiB a call. */
const LARGEST_COPY = 2 ** 30;
const CORE_MASK_BYTES = 128;

/** Mappings start and end at multiples of this, the largest page size in use. */
export const PAGE_BYTES = 65_536;

export const wholePages = (bytes: number): number => Math.ceil(bytes / PAGE_BYTES) * PAGE_BYTES;

/** Addresses are those of the arena. */
export interface System {
  /** A file in memory that has no name, so that nothing can stay behind. */
  createMemoryFile(): number;
  /** The reading end of a new pipe. */
  createPipe(): number;
  /** Replaces part of the arena with part of a file. */
  map(address: number, bytes: number, file: number, offset: number): void;
  /** Hands mapped pages back to the system. They read as zeros afterwards. */
  discard(address: number, bytes: number): void;
  /** Part of the arena as a buffer of its own. */
  view(address: number, bytes: number): ArrayBuffer;
  readonly arenaPointer: number;
  pointerTo(view: ArrayBufferView): number;
  /** Asks for memory at a pointer to be backed by huge pages. Its contents stay, and a refusal does no harm. */
  collapse(pointer: number, bytes: number): void;
  /** Lets the processes that share our parent reach into our memory, where the system would allow only ancestors. */
  admitSiblings(): void;
  /** Copies between a pointer in another process and one in ours. */
  copyAcross(direction: "read" | "write", pid: number, theirs: number, ours: number, bytes: number): boolean;
  yieldCore(): void;
  /** Moves this thread to another of the cores that it may use, and leaves it free to use them all. */
  leaveCore(): void;
}

export function loadSystem(arena: Arena): System {
  const koffi: typeof Koffi = createRequire(import.meta.url)("koffi");
  const libc = koffi.load(null);
  const memfdCreate = libc.func("int memfd_create(const char *, unsigned int)");
  const pipe2 = libc.func("int pipe2(void *, int)");
  const mmap = libc.func("intptr_t mmap(uintptr_t, size_t, int, int, int, long)");
  const madvise = libc.func("int madvise(uintptr_t, size_t, int)");
  const getCore = libc.func("int sched_getcpu()");
  const getAffinity = libc.func("int sched_getaffinity(int, size_t, void *)");
  const setAffinity = libc.func("int sched_setaffinity(int, size_t, void *)");
  const prctl = libc.func("int prctl(int, long, long, long, long)");
  const acrossArguments = "(int, uintptr_t, long, uintptr_t, long, long)";
  const readAcross = libc.func(`long process_vm_readv${acrossArguments}`);
  const writeAcross = libc.func(`long process_vm_writev${acrossArguments}`);
  /** Two `struct iovec`, ours and theirs, in 32-bit halves. */
  const vectors = arena.allocate(Uint32Array, 8);
  const arenaPointer = Number(koffi.address(arena.buffer));
  const pointer = (address: number): number => arenaPointer + address;
  const vectorsPointer = pointer(vectors.byteOffset);

  function setVector(index: number, start: number, bytes: number): void {
    vectors[index] = start;
    vectors[index + 1] = start / 2 ** 32;
    vectors[index + 2] = bytes;
  }

  function checked(call: string, result: number): number {
    if (result === -1) throw new Error(`${call} failed with errno ${koffi.errno()}`);
    return result;
  }

  return {
    createMemoryFile: () => checked("memfd_create", memfdCreate("tutti", MFD_CLOEXEC)),
    createPipe() {
      const ends = new Int32Array(2);
      checked("pipe2", pipe2(ends, O_CLOEXEC | constants.O_NONBLOCK));
      // The writing end stays open, so that the reader never sees the end of the stream.
      return ends[0];
    },
    map(address, bytes, file, offset) {
      checked("mmap", mmap(pointer(address), bytes, PROT_READ_WRITE, MAP_SHARED_FIXED, file, offset));
    },
    discard: (address, bytes) => void checked("madvise", madvise(pointer(address), bytes, MADV_REMOVE)),
    view: (address, bytes) => koffi.view(BigInt(pointer(address)), bytes),
    arenaPointer,
    pointerTo: (view) => Number(koffi.address(view)),
    collapse: (start, bytes) => void madvise(start, bytes, MADV_COLLAPSE),
    admitSiblings() {
      // An orphan's parent is the first process, whose descendants are everybody.
      if (process.ppid > 1) prctl(PR_SET_PTRACER, process.ppid, 0, 0, 0);
    },
    copyAcross(direction, pid, theirs, ours, bytes) {
      const copy = direction === "read" ? readAcross : writeAcross;
      for (let done = 0; done < bytes; done += LARGEST_COPY) {
        const piece = Math.min(bytes - done, LARGEST_COPY);
        setVector(0, ours + done, piece);
        setVector(4, theirs + done, piece);
        if (copy(pid, vectorsPointer, 1, vectorsPointer + 16, 1, 0) !== piece) return false;
      }
      return true;
    },
    yieldCore: libc.func("int sched_yield()"),
    leaveCore() {
      const allowed = new Uint8Array(CORE_MASK_BYTES);
      if (getAffinity(0, CORE_MASK_BYTES, allowed) === -1) return;
      const core: number = getCore();
      const others = allowed.with(core >> 3, allowed[core >> 3] & ~(1 << (core & 7)));
      for (const mask of [others, allowed]) setAffinity(0, CORE_MASK_BYTES, mask);
    },
  };
}
