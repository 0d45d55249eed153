// The side of the harness that runs on the ranks.
const REFUSALS = ["ERR_TUTTI_INPUT", "ERR_TUTTI_LIMIT"];

export const processId = () => process.pid;

/** Makes a job of `(comm, path) => result`. An error that is meant for the user is an answer; any other is a fault. */
export function guarded(parse) {
  return async (comm, path: string) => {
    const before = process.cpuUsage().user;
    let outcome;
    try {
      outcome = { result: await parse(comm, path) };
    } catch (error) {
      if (!REFUSALS.includes(error.code)) throw error;
      outcome = { refusal: error.message };
    }
    return { outcome, seconds: (process.cpuUsage().user - before) / 1e6 };
  };
}
