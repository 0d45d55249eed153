import type { CommonOptions } from "esbuild";

export const TYPESCRIPT_FILE = /\.(?:[cm]?ts|[jt]sx)$/;

/** A source map without the sources is all that a stack trace needs. */
export const COMPILER_OPTIONS = {
  platform: "node",
  target: "node20",
  sourcemap: "inline",
  sourcesContent: false,
  charset: "utf8",
  logLevel: "silent",
} as const satisfies CommonOptions;
