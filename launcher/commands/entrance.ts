#!/usr/bin/env node
import { start } from "../boot.ts";

start("tutti", process.argv[2]);
