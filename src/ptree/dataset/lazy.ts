import type { OpenOptions } from "../../table/index.ts";

/** The hook through which a table opens a dataset. A job that meets none loads none of this layer. */
export const openDataset: NonNullable<OpenOptions["openDataset"]> = async (comm, path, options) =>
  (await import("./feeder.ts")).openFeeder(comm, path, options);
