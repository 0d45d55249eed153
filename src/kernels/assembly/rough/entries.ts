// Listing tuples for a search of the decisions in one word, which are the 32 codes from 32 times its number.
import { at, found } from "./pairs";

let decisions: usize = 0;
let weights: usize = 0;

export function attachDecisions(decisionsAt: usize, weightsAt: usize): void {
  decisions = decisionsAt;
  weights = weightsAt;
}

function decisionOf(tuple: u32): u32 {
  return load<u16>(decisions + 2 * tuple);
}

/** A tuple has met its own decision, but a missing one only if it stands for several rows. */
function metAtFirst(tuple: u32, decision: u32, word: u32): u32 {
  return decision >> 5 == word && (decision != 0 || at(weights, tuple) > 1) ? 1 << decision : 0;
}

export function countClasses(count: u32, sizes: usize): void {
  for (let tuple: u32 = 0; tuple < count; tuple++) {
    const size = sizes + 4 * decisionOf(tuple);
    store<u32>(size, load<u32>(size) + 1);
  }
}

/** Lists all tuples, those of each class from its place in `starts` on. Unless they `ask`, they need meet nothing. */
export function listClasses(count: u32, word: u32, ask: bool, starts: usize, list: usize): void {
  for (let tuple: u32 = 0; tuple < count; tuple++) {
    const decision = decisionOf(tuple);
    const place = at(starts, decision);
    store<u32>(starts + 4 * decision, place + 1);
    store<u32>(list + 4 * place, (tuple << 5) | (decision & 31));
    store<u32>(found + 4 * tuple, ask ? inline.always(metAtFirst(tuple, decision, word)) : u32.MAX_VALUE);
  }
}

/** Lets some tuples ask, and turns their list into entries. */
export function listQueries(list: usize, count: u32, word: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const tuple = at(list, i);
    store<u32>(list + 4 * i, (tuple << 5) | (decisionOf(tuple) & 31));
    store<u32>(found + 4 * tuple, inline.always(metAtFirst(tuple, decisionOf(tuple), word)));
  }
}
