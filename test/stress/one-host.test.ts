import { test } from "vitest";
import { useJobs } from "../launcher/jobs.ts";
import { STRESS_TIMEOUT_MS, stress } from "./harness.ts";
import { oneHost } from "./sites.ts";

const { folder, farAway } = useJobs();

test("jobs on one host survive signals at random moments, or fail cleanly", { timeout: STRESS_TIMEOUT_MS }, () =>
  stress(oneHost(folder.path, farAway), { jobs: 6, workloads: ["program", "intervals"] }),
);
