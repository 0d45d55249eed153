import { pathToFileURL } from "node:url";
import { format } from "node:util";

/** Runs a program on ranks that are already there, and gives what it prints. */
export async function runProgram(_comm, { file, cwd }) {
  let printed = "";
  console.log = (...values) => {
    printed += `${format(...values)}\n`;
  };
  process.chdir(cwd);
  await import(pathToFileURL(file).href);
  return printed;
}
