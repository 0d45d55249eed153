// The client against scripted servers. test/hbase runs it against the real gateway.
import { describe, expect, it } from "vitest";
import { parseAddress } from "../../src/jobs/fuzzy/hbase/address.ts";
import { claimTable, readCatalog } from "../../src/jobs/fuzzy/hbase/catalog.ts";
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
  const table = (cells: Record<string, string>) =>
    connect(({ path }) => {
      if (path.endsWith("/schema")) return { status: 200, body: '{"ColumnSchema":[{"name":"tutti_abc123"}]}' };
      const Cell = Object.entries(cells).map(([name, text]) => ({
        column: btoa(`tutti_abc123:${name}`),
        $: btoa(text),
      }));
      if (path.endsWith("/rows")) return { status: 200 };
      return Cell.length > 0
        ? { status: 200, body: JSON.stringify({ Row: [{ key: btoa("tutti"), Cell }] }) }
        : { status: 404 };
    });

  it("is refused in another version, or damaged", async () => {
    await expect(readCatalog((await table({ catalog: '{"version":2}' })).gateway)).rejects.toThrow("in format 2");
    await expect(readCatalog((await table({ catalog: "{" })).gateway)).rejects.toThrow("damaged");
  });

  it("is not taken for absent, nor its table dropped, while reads fail", async () => {
    const { gateway, log } = await table({});
    await expect(claimTable(gateway, "tutti_000000", false)).rejects.toThrow("--replace");
    expect(log.map(({ method }) => method)).not.toContain("DELETE");
  });

  it("is not looked for on a server that is no gateway", async () => {
    const { gateway } = await connect(() => ({ status: 200, body: "<html>Hello</html>" }));
    await expect(readCatalog(gateway)).rejects.toThrow("does not answer as HBase's REST gateway does");
  });
});
