export { andCount, andInto } from "./bits/and";
export { listOnes, or, xor } from "./bits/words";
