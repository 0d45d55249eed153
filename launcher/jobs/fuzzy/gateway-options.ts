import type { Options } from "../../options.ts";

export const gatewayOptions = {
  gatewayTimeout: {
    type: "number",
    min: 0.1,
    max: 86_400,
    placeholder: "SECONDS",
    description: "how long HBase's gateway may stay silent (default: 120)",
  },
} as const satisfies Options;
