export { InputError, TuttiError } from "../control/errors.ts";
export type { Communicator, Grid } from "./communicator.ts";
export type * from "./types.ts";
