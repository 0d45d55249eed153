export * from "./collective-cases.ts";
export * from "./message-cases.ts";
export * from "./random-programs.ts";
