// The reduction kernel on vectors that fit the cache, beside the loop that a program would write itself.
import { Bench as Tinybench } from "tinybench";
import { Arena } from "../../src/kernels/arena.ts";
import reduceKernel from "../../src/kernels/compiled/reduce.ts";
import { type Bench, figure } from "../frame/index.ts";

const TITLE = "Summing two vectors of 16 KiB";
const BYTES = 16 * 1024;
const SUM = 0;
const CALLS_PER_SAMPLE = 100;

type Vectors<Vector> = (out: Vector, left: Vector, right: Vector) => void;

// One loop a type, so that each is compiled for its own.
const sumFloats: Vectors<Float64Array> = (out, left, right) => {
  for (let index = 0; index < out.length; index++) out[index] = left[index] + right[index];
};
const sumBytes: Vectors<Uint8Array> = (out, left, right) => {
  for (let index = 0; index < out.length; index++) out[index] = left[index] + right[index];
};

async function nanoseconds(...works: (() => void)[]): Promise<number[]> {
  const tiny = new Tinybench({ time: 300 });
  for (const [index, work] of works.entries()) {
    tiny.add(String(index), () => {
      for (let call = 0; call < CALLS_PER_SAMPLE; call++) work();
    });
  }
  return (await tiny.run()).map(({ result }) =>
    "latency" in result ? (result.latency.p50 * 1e6) / CALLS_PER_SAMPLE : Number.NaN,
  );
}

export default async function (bench: Bench): Promise<void> {
  if (!bench.wants(TITLE)) return;
  const arena = new Arena(3 * BYTES);
  const kernel = arena.load(reduceKernel, true);
  const [out, left, right] = [0, 1, 2].map(() => arena.allocate(Float64Array, BYTES / 8));
  const bytes = [out, left, right].map(({ buffer, byteOffset }) => new Uint8Array(buffer, byteOffset, BYTES));
  const cases = [
    { name: "Float64Array", lane: 9, loop: (): void => sumFloats(out, left, right) },
    { name: "Uint8Array", lane: 1, loop: (): void => sumBytes(bytes[0], bytes[1], bytes[2]) },
  ];
  const rows: string[][] = [];
  for (const { name, lane, loop } of cases) {
    const inKernel = (): void => kernel.reduce(lane, SUM, out.byteOffset, left.byteOffset, right.byteOffset, BYTES);
    const [simd, plain] = await nanoseconds(inKernel, loop);
    rows.push([name, figure(simd), figure(plain), figure(plain / simd)]);
  }
  bench.table(TITLE, ["", "Kernel ns", "Loop ns", "Ratio"], rows);
}
