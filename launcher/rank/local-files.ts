import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { type Files, localFiles, type OutputFile } from "../../src/table/files.ts";

/** This machine's files. The agent's watchdog learns of each draft, and removes it if the rank is killed. */
export function guardedFiles(jobFolder: string): Files {
  let drafts = 0;
  return {
    ...localFiles,
    async create(path: string): Promise<OutputFile> {
      const file = await localFiles.create(path);
      if (file.draft) symlinkSync(file.draft, join(jobFolder, `draft-${process.pid}-${drafts++}`));
      return file;
    },
  };
}
