import { defineConfig } from "vitest/config";

// Tests start real processes, which a busy two-core machine can hold up for a long time.
const timeouts = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    projects: [
      // Many tests wait for processes, so three at once keep two cores busy.
      {
        test: {
          ...timeouts,
          name: "unit",
          maxWorkers: 3,
          include: ["test/**/*.test.ts"],
          exclude: ["test/{system,hbase}/**"],
        },
      },
      { test: { ...timeouts, name: "system", include: ["test/system/**/*.test.ts"], fileParallelism: false } },
      // The first run downloads HBase.
      { test: { ...timeouts, name: "hbase", include: ["test/hbase/**/*.test.ts"], hookTimeout: 900_000 } },
    ],
  },
});
