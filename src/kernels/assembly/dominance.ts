// Top-k dominating queries. Smaller values are better here, and NaN is a gap.
export { axisBytes, cutAxes } from "./dominance/axes";
export { boundBlock, finishCube, finishTallies, placeAxis, tallyBlock } from "./dominance/bounds";
export { groupCandidates, hashCandidates } from "./dominance/candidates";
export { widenRange } from "./dominance/range";
export { scoreBlock } from "./dominance/scores";
export { countAtLeast, dropOthers, endOfTies, listLeaders } from "./dominance/select";
