import { Alone } from "../control/alone.ts";
import { TuttiError } from "../control/errors.ts";
import { startedThroughPmi } from "../control/schedulers/detect.ts";
import type { Supervisor } from "../control/supervisor.ts";
import type { Communicator } from "./communicator.ts";
import { LifeCycle } from "./life-cycle.ts";
import { openWorld } from "./world.ts";

export interface Membership {
  readonly comm: Communicator;
  readonly lifeCycle: LifeCycle;
}

/** Kept on the global object, so that a process is one rank even if it loads Tutti twice. */
interface ProcessState {
  supervisor?: Supervisor;
  membership?: Promise<Membership>;
}

function processState(): ProcessState {
  const key = Symbol.for("tutti.process");
  const holder = globalThis as { [key]?: ProcessState };
  holder[key] ??= {};
  return holder[key];
}

/** Called by the code that an agent loads ahead of the program. */
export function appointSupervisor(supervisor: Supervisor): void {
  processState().supervisor = supervisor;
}

async function findSupervisor(): Promise<Supervisor> {
  if (!startedThroughPmi(process.env)) return new Alone();
  const { joinPmi } = await import("../control/schedulers/pmi-supervisor.ts");
  return joinPmi(process.env);
}

async function open(appointed: Supervisor | undefined): Promise<Membership> {
  let supervisor = appointed;
  try {
    supervisor ??= await findSupervisor();
    const world = await openWorld(supervisor);
    return { comm: world.comm, lifeCycle: new LifeCycle(world, supervisor) };
  } catch (error) {
    // The other ranks wait for this one, so there is nothing to catch it for.
    if (error instanceof TuttiError) (supervisor ?? new Alone()).fail(error);
    throw error;
  }
}

export function join(): Promise<Membership> {
  const state = processState();
  state.membership ??= open(state.supervisor);
  return state.membership;
}

/**
 * Joins the job and gives the communicator of all its ranks. Under plain `node` that is a world of one.
 * Every call gives the same communicator. A rank finalizes by itself when its program ends.
 * If the ranks cannot be joined, the job ends with a message that says why.
 */
export async function init(): Promise<Communicator> {
  return (await join()).comm;
}
