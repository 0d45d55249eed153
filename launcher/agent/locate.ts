// Where a program and its working folder are on this host.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { InputError } from "../../src/control/errors.ts";
import type { Program, Start, Task } from "../../src/control/protocol.ts";

function mapEntries<T>(
  record: Readonly<Record<string, T>>,
  map: (key: string, value: T) => [string, T],
): Record<string, T> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => map(key, value)));
}

/** On a shared file system the program runs where it lies, and finds the files beside it. */
function isInPlace({ modules, packages }: Program, mirror: string): boolean {
  const sameAsShipped = (path: string): boolean =>
    existsSync(path) && realpathSync(path) === path && readFileSync(path).equals(readFileSync(mirror + path));
  try {
    return [...Object.keys(modules), ...packages.map((folder) => `${folder}/package.json`)].every(sameAsShipped);
  } catch {
    return false;
  }
}

export function locateTask({ task, mirror }: Start): Task {
  const { program } = task;
  if (!program || mirror === undefined) return task;
  const root = isInPlace(program, mirror) ? "" : realpathSync(mirror);
  const modules = mapEntries(program.modules, (path, module) => [
    root + path,
    { ...module, imports: mapEntries(module.imports, (specifier, target) => [specifier, root + target]) },
  ]);
  return { ...task, program: { ...program, path: root + program.path, modules, bundle: undefined } };
}

export function locateWorkingFolder({ cwd, cwdRequired }: Start): string {
  try {
    if (statSync(cwd).isDirectory()) return cwd;
  } catch {
    // A folder that may not be entered is as good as absent.
  }
  if (cwdRequired) throw new InputError(`there is no folder ${cwd}`);
  return process.cwd();
}
