import { isUtf8 } from "node:buffer";
import { InputError } from "../../control/errors.ts";
import { quoted } from "../values/format.ts";

export const UTF8 = "UTF-8";

/** Naming an encoding takes a millisecond for every few kilobytes. */
const DETECTION_BYTES = 16 * 1024;
const LEAST_CONFIDENCE = 60;
/** A long Western list has a few names from elsewhere. */
const MOST_ODD_WORDS = 0.1;
const VOWEL = "[aeiouyà-æè-ïò-öø-ý]";

/**
 * Spellings that Western languages lack, and that Windows-1252 makes of others. Where a Central European code page has
 * a consonant such as č, ř or ň, it has a vowel, which then stands beside other vowels.
 */
const NOT_WESTERN = new RegExp(
  [
    "[^a-z]{4}|[\\x81\\x83\\x86-\\x89\\x8b\\x8d\\x8f\\x90\\x9d\\x9fðýþ]|[\\x8c\\x9c](?![uid])",
    "[£¥¯±³¹¼¾ªº][a-zà-ÿ]|[a-zà-ÿ][£¥¯±¹¼¾¿¡]|[a-ln-zà-ÿ]³",
    `${VOWEL}[æø]|[æø]${VOWEL}|[aeoà-ÿ][èìò]|[aeà-ÿ]ù|[ìòù][a-zà-ÿ]|è(?!$|s$|[^aeiouy]{1,3}e)`,
    `ñ(?!${VOWEL})|õ(?!e)|ã(?![oes]|$)`,
  ].join("|"),
);

function oddWordIn(sample: Buffer): string | undefined {
  const words = new Set(sample.toString("latin1").match(/[a-z\x80-\xff]+/gi));
  const accented = [...words].filter((word) => /[\x80-\xff]/.test(word));
  const odd = accented.filter((word) => NOT_WESTERN.test(word.toLowerCase()));
  return odd.length > MOST_ODD_WORDS * accented.length ? odd[0] : undefined;
}

/** The encoding of a text that starts with these bytes. */
export async function encodingOf(sample: Buffer, name: string): Promise<string> {
  // The sample may end in the middle of a character.
  const lastStart = sample.findLastIndex((byte) => (byte & 0xc0) !== 0x80);
  if (isUtf8(sample.subarray(0, lastStart))) return UTF8;
  const { analyse } = await import("chardet");
  const from = Math.max(0, sample.findIndex((byte) => byte >= 128) - DETECTION_BYTES / 2);
  const [best] = analyse(sample.subarray(from, from + DETECTION_BYTES));
  const named = best?.confidence >= LEAST_CONFIDENCE ? best.name : "";
  if (named && !/^(ISO-8859-[129]|windows-125[024])$/.test(named)) return named;
  // A table seldom holds enough prose for the library to tell one Latin alphabet from another.
  const odd = oddWordIn(sample);
  if (odd === undefined) return "windows-1252";
  if (named && !/^(ISO-8859-1|windows-1252)$/.test(named)) return named;
  const readings = ["windows-1252", "windows-1250", "windows-1251"].map(
    (encoding) => `${quoted(new TextDecoder(encoding).decode(Buffer.from(odd, "latin1")))} in ${encoding}`,
  );
  throw new InputError(
    `${name} is not UTF-8, and too little shows what it is: one word reads ${readings.join(", ")}; give --encoding`,
  );
}

export function canonicalEncoding(encoding: string, name: string): string {
  try {
    return new TextDecoder(encoding).encoding.replace(/^(utf.*|iso.*|.)/, (start) => start.toUpperCase());
  } catch {
    throw new InputError(
      `cannot read ${name} as ${encoding}; give --encoding a name such as utf-8, utf-16le or windows-1252`,
    );
  }
}
