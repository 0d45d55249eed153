import type { CommonOptions, TransformOptions } from "esbuild";

export const TYPESCRIPT_FILE = /\.(?:[cm]?ts|[jt]sx)$/;

/** A source map without the sources is all that a stack trace needs. */
export const COMPILER_OPTIONS = {
  platform: "node",
  target: "node20.19",
  sourcemap: "inline",
  sourcesContent: false,
  charset: "utf8",
  logLevel: "silent",
} as const satisfies CommonOptions;

/** TypeScript has one syntax for both kinds of module, so each kind gets the other's ways to ask where it is. */
export const FORMAT_OPTIONS = {
  module: {
    format: "esm",
    define: { __dirname: "import.meta.dirname", __filename: "import.meta.filename", require: "tuttiRequire" },
    banner:
      'import { createRequire as tuttiLoader } from "node:module"; const tuttiRequire = tuttiLoader(import.meta.url);',
  },
  commonjs: {
    format: "cjs",
    define: { "import.meta.dirname": "__dirname", "import.meta.filename": "__filename", "import.meta.url": "tuttiUrl" },
    banner: '"use strict"; const tuttiUrl = require("node:url").pathToFileURL(__filename).href;',
  },
} as const satisfies Record<string, TransformOptions>;
