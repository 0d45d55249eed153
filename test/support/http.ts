import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface Asked {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface Answer {
  status: number;
  headers?: Record<string, string>;
  body?: string;
}

/** A server on loopback for the length of one test. Where `answer` throws, it cuts the connection. */
export async function serveHttp(answer: (asked: Asked) => Promise<Answer> | Answer) {
  const log: Asked[] = [];
  const server = createServer(async (request, response) => {
    try {
      const asked = {
        method: request.method!,
        path: request.url!,
        headers: request.headers,
        body: await text(request),
      };
      log.push(asked);
      const { status, headers, body } = await answer(asked);
      response.writeHead(status, headers).end(body);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { port: (server.address() as AddressInfo).port, log };
}
