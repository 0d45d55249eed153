import Module from "node:module";
import type { Program } from "../../src/control/protocol.ts";
import { runtimeUrl } from "../paths.ts";
import { compiled, initialize, knownTarget, load, resolve } from "./hooks.ts";

interface Requirer {
  readonly filename?: string;
  _compile(code: string, path: string): void;
}

/** What Node 20 offers for changing `require`, and what later versions add. */
interface ModuleSystem {
  _resolveFilename(specifier: string, importer: Requirer | undefined, ...rest: unknown[]): string;
  readonly _extensions: Record<string, (module: Requirer, path: string) => void>;
  registerHooks?(hooks: object): void;
}

/** Lets `import` and `require` find Tutti and the program's TypeScript. */
export function installLoader(program: Program): void {
  const system = Module as unknown as ModuleSystem;
  initialize(program);
  if (system.registerHooks) system.registerHooks({ resolve, load });
  else Module.register(runtimeUrl("loader-hooks"), { data: program });

  const resolveFilename = system._resolveFilename;
  system._resolveFilename = (specifier, importer, ...rest): string =>
    knownTarget(specifier, importer?.filename) ?? resolveFilename.call(system, specifier, importer, ...rest);
  for (const extension of [".ts", ".cts", ".mts", ".tsx", ".jsx"]) {
    system._extensions[extension] = (module, path): void => module._compile(compiled(path, "commonjs").code!, path);
  }
}
