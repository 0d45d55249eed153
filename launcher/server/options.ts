import type { Options, OptionValues } from "../options.ts";

export const USUAL_PORT = 7420;

export const serverOptions = {
  data: { type: "text", placeholder: "DIR", default: "tutti-data", description: "where datasets and results are kept" },
  port: {
    type: "integer",
    min: 0,
    max: 65_535,
    description: `the port to listen on (default: ${USUAL_PORT}, or any if that is taken)`,
  },
  listen: {
    type: "text",
    placeholder: "ADDRESS",
    default: "127.0.0.1",
    description: "the address to listen on; any but loopback needs TLS or --allow-http",
  },
  tlsCert: { type: "text", placeholder: "FILE", description: "serve HTTPS with this certificate chain (PEM)" },
  tlsKey: { type: "text", placeholder: "FILE", description: "its private key" },
  allowHttp: { type: "flag", description: "let the token and the data cross the network unencrypted" },
  allowHost: { type: "repeated", placeholder: "NAME", description: "another name by which browsers reach the server" },
  maxUpload: { type: "number", min: 0, placeholder: "MB", default: 20_000, description: "the largest upload" },
} as const satisfies Options;

export type ServerOptions = OptionValues<typeof serverOptions>;
