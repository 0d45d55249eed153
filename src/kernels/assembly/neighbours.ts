// Exact nearest neighbours. A tree of boxes over 16-bit codes rules rows out, and doubles measure those that remain.
export { arrangeMembers, buildTree } from "./neighbours/build";
export { mergeRows } from "./neighbours/merge";
export { findNearest, weighRings } from "./neighbours/search";
export { setUp } from "./neighbours/space";
