/** Quicker than `memory.copy` for cells, which are short. Writes up to 16 bytes too many, and returns the true end. */
export function copy(to: usize, from: usize, length: usize): usize {
  v128.store(to, v128.load(from));
  for (let at: usize = 16; at < length; at += 16) v128.store(to + at, v128.load(from + at));
  return to + length;
}
