export { codesToKeys, keysToCodes, keysToNumbers, orderNumbers, scaleNumbers, surveyKeys } from "./bits/keys";
export { sortLabels } from "./bits/labels";
export { outline, prune, setUp } from "./bits/leaves";
export { count, needsLeaves, select } from "./bits/select";
export { lookUpBytes, mark, slice, tally, unslice } from "./bits/slices";
export { listOnes } from "./bits/words";
export { copyText, encode, encodedCount, recode, rehash } from "./table/dictionary";
