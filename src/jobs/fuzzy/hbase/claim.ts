// A migration fills a column family of its own beside whatever the table holds. Only when that family is whole does it
// drop the others, so the table always has either all the old data or all the new.
import { InputError } from "../../../control/errors.ts";
import { type Catalog, catalogsIn, putCatalog } from "./catalog.ts";
import type { Gateway } from "./gateway.ts";
import { isOurFamily } from "./mapping.ts";

/** Makes the claimed family the whole table. Of migrations that run at the same time, at most one succeeds. */
export type Commit = (catalog: Catalog) => Promise<void>;

function taken({ name }: Gateway): InputError {
  return new InputError(`${name} exists already; give --replace to replace it, with all that it holds`);
}

/** Adds `family` to the table. Unless `replace` is set, only what interrupted migrations left may give way to it. */
export async function claimTable(gateway: Gateway, family: string, replace: boolean): Promise<Commit> {
  const checkedFamilies = async (): Promise<string[]> => {
    const families = (await gateway.families()) ?? [];
    if (!replace && !families.every(isOurFamily)) throw taken(gateway);
    return families;
  };
  const earlier = (await checkedFamilies()).length > 0 ? await catalogsIn(gateway) : new Map();
  if (earlier.size > 0 && !replace) throw taken(gateway);
  await gateway.addFamily(family);

  return async (catalog) => {
    const families = await checkedFamilies();
    await putCatalog(gateway, family, JSON.stringify(catalog));
    // A read that fails inside HBase can look like an absent row, so only one that shows our own catalog is believed.
    const present = [...(await catalogsIn(gateway)).keys()];
    if (!present.includes(family)) throw new InputError(`${gateway.name} does not show what was written; run it again`);
    if (present.some((other) => other !== family && !earlier.has(other))) {
      await putCatalog(gateway, family, "");
      throw new InputError(`another migration to ${gateway.name} finished first`);
    }
    if (families.length > 1) await gateway.keepOnly(family);
  };
}
