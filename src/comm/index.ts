export { InputError, TuttiError } from "../control/errors.ts";
