/** How the ranks of a job reach each other. */
export interface NetworkSettings {
  /** `auto` uses shared memory within a host where it can be had. */
  readonly transport: "auto" | "zeromq";
}
