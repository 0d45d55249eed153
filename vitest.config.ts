import { defineConfig } from "vitest/config";

// Tests start real processes, which a busy two-core machine can hold up for a long time.
const timeouts = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { ...timeouts, name: "unit", include: ["test/**/*.test.ts"], exclude: ["test/system/**"] } },
      { test: { ...timeouts, name: "system", include: ["test/system/**/*.test.ts"], fileParallelism: false } },
    ],
  },
});
