/** One operator of a plan, as `--explain` prints it. */
export interface Step {
  readonly phase: "map" | "shuffle" | "reduce";
  readonly operator: string;
  readonly detail: string;
  /** What it left on all ranks together, where that is known and is the same for every rank count. */
  readonly rows?: number;
}
