// The datasets that a rank keeps open between jobs. All ranks get the same calls, so all keep the same ones.
import type { Communicator } from "../../src/comm/index.ts";
import { openStore, type Store } from "../../src/ptree/store.ts";
import type { Files } from "../../src/table/index.ts";

const MOST_KEPT = 4;

/** By path, with the most recently used last. */
const kept = new Map<string, { readonly version: string; readonly store: Store }>();

/** Collective. `version` changes whenever the dataset does. */
export async function residentStore(comm: Communicator, path: string, version: string, files: Files): Promise<Store> {
  if (kept.get(path)?.version !== version) await releaseStore(path);
  const entry = kept.get(path) ?? { version, store: await openStore(comm, path, { files }) };
  kept.delete(path);
  kept.set(path, entry);
  if (kept.size > MOST_KEPT) await releaseStore(kept.keys().next().value!);
  return entry.store;
}

export async function releaseStore(path: string): Promise<void> {
  const entry = kept.get(path);
  kept.delete(path);
  await entry?.store.close();
}
