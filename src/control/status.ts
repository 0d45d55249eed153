/** What a rank is doing, as the launcher needs it to prove a deadlock and to explain one. */
export interface RankStatus {
  /** Frames handed to the transport for each rank of the world, since the start. */
  readonly sent: readonly number[];
  /** Frames taken from each rank. When all ranks' counts agree, nothing is under way. */
  readonly received: readonly number[];
  /** Calls that have not settled, such as `recv from rank 1, tag 7`. Empty when there are none. */
  readonly pending: readonly string[];
  /** Messages that arrived and that no call has taken, such as `from rank 2, tag 8`. Both lists are cut when long. */
  readonly unmatched: readonly string[];
}
