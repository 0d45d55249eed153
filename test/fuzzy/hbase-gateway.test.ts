// The client against scripted servers. test/hbase runs it against the real gateway.
import { describe, expect, it } from "vitest";
import { parseAddress } from "../../src/jobs/fuzzy/hbase/address.ts";
import { readCatalog } from "../../src/jobs/fuzzy/hbase/catalog.ts";
import { claimTable } from "../../src/jobs/fuzzy/hbase/claim.ts";
import { Gateway } from "../../src/jobs/fuzzy/hbase/gateway.ts";
import { type Answer, type Asked, serveHttp } from "../support/http.ts";

const ROWS = ["a", "b", "c", "d", "e"].map((key) => ({ key, cells: [`${key}1`, key === "c" ? null : `${key}2`] }));
const COLUMNS = ["f:x", "f:y"];

async function connect(answer: (asked: Asked) => Promise<Answer> | Answer, gatewayTimeout?: number) {
  const { port, log } = await serveHttp(answer);
  return { gateway: new Gateway(parseAddress(`hbase://127.0.0.1:${port}/t`), { gatewayTimeout }), log };
}

/** Scanners over ROWS. `fault` may answer in place of a page, which is then lost. */
function scanners(fault: (page: number) => Answer | undefined = () => undefined) {
  const open: { cells: object[]; batch: number }[] = [];
  let pages = 0;
  return ({ method, path, body }: Asked): Answer => {
    if (method === "DELETE") return { status: 200 };
    if (method === "POST") {
      const { startRow, batch } = JSON.parse(body);
      const cells = ROWS.filter(({ key }) => key >= atob(startRow)).flatMap(({ key, cells }) =>
        cells.flatMap((cell, at) =>
          cell ? [{ key: btoa(key), Cell: [{ column: btoa(COLUMNS[at]), $: btoa(cell) }] }] : [],
        ),
      );
      return { status: 201, headers: { location: `/behind/a/proxy/t/scanner/${open.push({ cells, batch }) - 1}` } };
    }
    const { cells, batch } = open[Number(path.split("/").pop())];
    const Row = cells.splice(0, batch);
    return fault(++pages) ?? (Row.length > 0 ? { status: 200, body: JSON.stringify({ Row }) } : { status: 204 });
  };
}

async function scanAll(gateway: Gateway, pageCells: number, rows = ROWS.length) {
  const found = [];
  for await (const page of gateway.scan({ start: "a", end: "z", columns: COLUMNS, rows, pageCells }))
    found.push(...page);
  return found;
}

describe("a scan", () => {
  it("joins rows that span pages", async () => {
    const { gateway } = await connect(scanners());
    for (const pageCells of [1, 2, 3, 100]) expect(await scanAll(gateway, pageCells)).toEqual(ROWS);
  });

  const cut = () => {
    throw new Error("cut");
  };
  it.each([
    ["a cut connection", cut],
    ["a server error", () => ({ status: 503 })],
    ["a lost scanner", () => ({ status: 404 })],
  ])("goes on after %s, with no row lost or repeated", async (_, fault) => {
    const { gateway } = await connect(scanners((page) => (page === 2 ? fault() : undefined)));
    expect(await scanAll(gateway, 3)).toEqual(ROWS);
  });

  it("goes on after an end that comes too early, even within a row", async () => {
    const { gateway } = await connect(scanners((page) => (page === 2 ? { status: 204 } : undefined)));
    expect(await scanAll(gateway, 3)).toEqual(ROWS);
  });

  it("refuses fewer or more rows than were stored", async () => {
    const { gateway } = await connect(scanners());
    await expect(scanAll(gateway, 3, 6)).rejects.toThrow("gave fewer than the 6 rows");
    await expect(scanAll(gateway, 3, 4)).rejects.toThrow("gave more than the 4 rows");
  });

  it("gives up on a silent gateway", async () => {
    const { gateway } = await connect(() => new Promise(() => {}), 0.2);
    await expect(scanAll(gateway, 3)).rejects.toThrow("silent for 0.2 s");
  });
});

describe("the catalog", () => {
  const [OLD, OURS, RIVAL] = ["tutti_abc123", "tutti_000000", "tutti_ffffff"];
  const catalog = { version: 1, family: OURS, schema: "", relations: [] };

  /** A table with nothing but these catalogs, by family. Reading its row fails while `blind` is set. */
  async function table(catalogs: Record<string, string>) {
    const state = { catalogs, families: Object.keys(catalogs), blind: false };
    const connected = await connect(({ method, path, body }) => {
      if (path.endsWith("/rows")) {
        const [{ column, $ }] = JSON.parse(body).Row[0].Cell;
        catalogs[atob(column).split(":")[0]] = atob($);
        return { status: 200 };
      }
      if (path.endsWith("/schema")) {
        if (method === "PUT") state.families = [];
        if (method !== "GET") state.families.push(JSON.parse(body).ColumnSchema[0].name);
        const ColumnSchema = state.families.map((name) => ({ name }));
        return { status: method === "PUT" ? 201 : 200, body: JSON.stringify({ ColumnSchema }) };
      }
      const Cell = Object.entries(catalogs)
        .map(([family, text], timestamp) => ({ column: btoa(`${family}:catalog`), timestamp, $: btoa(text) }))
        .reverse();
      return state.blind ? { status: 404 } : { status: 200, body: JSON.stringify({ Row: [{ Cell }] }) };
    });
    return { ...connected, state };
  }

  it("is refused in another version, or damaged", async () => {
    await expect(readCatalog((await table({ [OLD]: '{"version":2}' })).gateway)).rejects.toThrow("in format 2");
    await expect(readCatalog((await table({ [OLD]: "{" })).gateway)).rejects.toThrow("damaged");
  });

  it("is the older of two, until the replacement has dropped that", async () => {
    const { gateway } = await table({ [OLD]: '{"version":1}', [OURS]: '{"version":1}' });
    expect((await readCatalog(gateway)).family).toBe(OLD);
  });

  it("is not taken for absent, nor its family dropped, while reads fail", async () => {
    const { gateway, state } = await table({ [OLD]: "{}" });
    state.blind = true;
    const commit = await claimTable(gateway, OURS, false);
    await expect(commit(catalog)).rejects.toThrow("does not show what was written");
    state.blind = false;
    await expect(commit(catalog)).rejects.toThrow("finished first");
    expect(state.families).toContain(OLD);
  });

  it("is withdrawn if another migration has finished meanwhile", async () => {
    const { gateway, state } = await table({ [OLD]: "{}" });
    const commit = await claimTable(gateway, OURS, true);
    state.catalogs[RIVAL] = "{}";
    await expect(commit(catalog)).rejects.toThrow("finished first");
    expect(state).toMatchObject({ families: [OLD, OURS], catalogs: { [OURS]: "" } });
  });

  it("is not looked for on a server that is no gateway", async () => {
    const { gateway } = await connect(() => ({ status: 200, body: "<html>Hello</html>" }));
    await expect(readCatalog(gateway)).rejects.toThrow("does not answer as HBase's REST gateway does");
  });
});
