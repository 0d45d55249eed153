// Text to typed columns, a block at a time. Splitting leaves a list of separator addresses, and the other kernels walk
// one column of it: cell i lies between the entries at `ends + i * stride` and 4 bytes on, less `trim` bytes at its end.
// Loads and stores may reach 64 bytes past either end of what they work on.
export { afterToken, instanceFault, splitInstances, token } from "./table/arff";
export { copyText, encode, encodedCount, recode, rehash } from "./table/dictionary";
export { getSpare, indexKeys, kindOfText, setSpare, splitObjects } from "./table/json";
export { parseNumbers, takeDecimals } from "./table/numbers";
export { setPowersOfTen } from "./table/powers";
export { setDialect, split, splitCells, splitFault, splitLines, splitPlain, splitStop } from "./table/split";
export { parseTimes } from "./table/times";
