// Equal rows of one class are measured once. Logs hold some rows by the hundred thousand, and all of them would tie.

function hashOf(row: usize, bytes: usize, label: u32): u32 {
  let hash = <u64>label;
  for (let at: usize = 0; at < bytes; at += 16) {
    // Small numbers differ only in their top bits.
    const pair = load<u64>(row + at) ^ rotr<u64>(load<u64>(row + at, 8), 21);
    hash = (hash ^ pair ^ (pair >> 32)) * 0x2545f4914f6cdd;
    hash ^= hash >> 29;
  }
  return <u32>((hash * 0x2545f4914f6cdd) >> 32);
}

function areEqual(left: usize, right: usize, bytes: usize): bool {
  for (let at: usize = 0; at < bytes; at += 16) {
    if (v128.any_true(v128.xor(v128.load(left + at), v128.load(right + at)))) return false;
  }
  return true;
}

/**
 * Moves the distinct rows to the front, and returns their number. `members` gets 8 bytes for each: its label and its
 * copies. `slots` is 8 bytes of zeros for each row.
 */
export function mergeRows(cells: usize, bytes: usize, rows: usize, labels: usize, members: usize, slots: usize): usize {
  let distinct: usize = 0;
  for (let index: usize = 0; index < rows; index++) {
    const row = cells + index * bytes;
    const label = <u32>load<u16>(labels + (index << 1));
    const hash = hashOf(row, bytes, label);
    // A slot holds a distinct row's number from 1, under four bits of its hash that save most comparisons.
    const mark = hash << 28;
    for (let slot = <usize>((<u64>hash * <u64>rows) >> 31); ; slot = slot + 1 < rows << 1 ? slot + 1 : 0) {
      const held = load<u32>(slots + (slot << 2));
      if (held == 0) {
        if (distinct < index) memory.copy(cells + distinct * bytes, row, bytes);
        store<u32>(members + (distinct << 3), label);
        store<u32>(members + (distinct << 3), 1, 4);
        store<u32>(slots + (slot << 2), mark | <u32>++distinct);
        break;
      }
      const other = <usize>(held ^ mark) - 1;
      const member = members + (other << 3);
      if (other < distinct && load<u32>(member) == label && areEqual(row, cells + other * bytes, bytes)) {
        store<u32>(member, load<u32>(member, 4) + 1, 4);
        break;
      }
    }
  }
  return distinct;
}
