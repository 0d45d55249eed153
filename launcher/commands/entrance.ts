#!/usr/bin/env node
import { createRequire } from "node:module";
import { startSpareAgent } from "../session/local-agent.ts";

const words = process.argv.slice(2);
const mentions = (pattern: RegExp): boolean => words.some((word) => pattern.test(word));

// A guess, made before anything is parsed. A wrong one costs only time.
if ((words[0] === "run" || mentions(/^-np?$/)) && !mentions(/^(?:-[fHh]|--(?:host|help|dry-run))/)) startSpareAgent();

const boot: typeof import("../boot.ts") = createRequire(import.meta.url)("./boot.cjs");
boot.start("tutti", words[0]);
