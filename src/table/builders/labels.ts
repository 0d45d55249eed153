import type { CategoryColumn, NumberFormat } from "../columns.ts";
import { formatValue } from "../values/format.ts";
import { isTwoLetterCode, NOT_AVAILABLE } from "../values/gaps.ts";
import { judge, looksLikeCodes, surveyCells } from "../values/survey.ts";
import type { Builder, Site } from "./builder.ts";

interface Arrangement extends Pick<CategoryColumn, "type" | "labels" | "numbers"> {
  /** The code of each of the spellings. */
  readonly codeOf: Uint32Array;
}

function asText(spellings: readonly string[], isGap: (spelling: string) => boolean): Arrangement {
  const labels = [""];
  const codeOf = Uint32Array.from(spellings, (spelling) => (isGap(spelling) ? 0 : labels.push(spelling) - 1));
  return { type: "text", labels, codeOf };
}

function asNumbers(name: string, spelled: Float64Array, format: NumberFormat): Arrangement {
  const sorted = spelled.filter((value) => !Number.isNaN(value)).sort();
  const values = Float64Array.from([Number.NaN, ...sorted.filter((value, index) => value !== sorted[index - 1])]);
  const codes = new Map(Array.from(values, (value, code) => [value, code]));
  return {
    type: format.type,
    labels: Array.from(values, (value) => formatValue(value, format)),
    numbers: { kind: "number", name, missing: 1, ...format, values },
    codeOf: Uint32Array.from(spelled, (value) => codes.get(value)!),
  };
}

/** Works out a category column's type, gaps and order from the sorted spellings that occur in the whole table. */
export function arrangeLabels(spellings: readonly string[], { gaps, hints }: Site, column: Builder): Arrangement {
  const { info, request } = column;
  if (!hints && info.type === "text") return asText(spellings, () => false);

  const isMarker = (spelling: string): boolean => gaps.amongNumbers.has(spelling);
  const cells = spellings.filter((spelling) => !isMarker(spelling));
  let { survey, values } = surveyCells(cells, column.spelling);
  let verdict = judge(survey, column.spelling, hints ?? {});
  if ("format" in verdict && verdict.spelling !== column.spelling) {
    ({ survey, values } = surveyCells(cells, verdict.spelling));
    verdict = judge(survey, verdict.spelling, hints ?? {});
  }
  if ("objection" in verdict || (cells.length === 0 && spellings.includes("-"))) {
    const namibia = cells.length > 0 && cells.every(isTwoLetterCode);
    return asText(spellings, (spelling) => gaps.byDefault && !namibia && spelling === NOT_AVAILABLE);
  }
  if (looksLikeCodes(survey, request.exact)) return asText(spellings, isMarker);
  let next = 0;
  const spelled = Float64Array.from(spellings, (spelling) => (isMarker(spelling) ? Number.NaN : values[next++]));
  return asNumbers(info.name, spelled, verdict.format);
}
