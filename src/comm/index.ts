export { InputError, TuttiError } from "../control/errors.ts";
export type { Communicator, Grid } from "./communicator.ts";
export { init } from "./init.ts";
export type * from "./types.ts";
