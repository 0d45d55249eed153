import { InputError } from "../../src/control/errors.ts";

/** Bad input that has a more telling HTTP status than 400. */
export class Refusal extends InputError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}
