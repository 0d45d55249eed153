import { InputError } from "../../control/errors.ts";
import type { Reading, Spelling, Trait } from "./reading.ts";

export const DAY_MS = 86_400_000;
const MINUTE_MS = 60_000;
export const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);

const CLOCK =
  /(?:^|T| at |,? )(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(?:([ap])\.?m\.?)? ?(Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)?$/i;
const OFFSET = /^(?:Z|UTC|GMT)?(?:([+-])([01]\d|2[0-3]):?([0-5]\d)?)?$/i;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)$/;
const DAY_THEN_NAME = /^(?<day>\d\d?)(?:st|nd|rd|th|\.)?[ -]?(?<name>[a-z]{3,9})\.?,?[ -]?(?<year>\d{4}|\d\d)$/i;
const NAME_THEN_DAY = /^(?<name>[a-z]{3,9})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})$/i;

interface Day {
  readonly value: number;
  readonly traits: Trait[];
}

function dayOf(yearText: string, month: number, day: number, traits: Trait[]): Day | undefined {
  let year = Number(yearText);
  if (yearText.length <= 2) {
    // The century that POSIX gives to two digits.
    year += year < 69 ? 2000 : 1900;
    traits.push("code");
  }
  const date = new Date(0);
  const value = date.setUTCFullYear(year, month - 1, day);
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? { value, traits } : undefined;
}

function readDay(text: string, { order, stated }: Spelling): Day | undefined {
  const iso = YEAR_FIRST.exec(text);
  if (iso) return dayOf(iso[1], Number(iso[3]), Number(iso[4]), []);
  const numeric = YEAR_LAST.exec(text);
  if (numeric) {
    const [first, second, last] = [Number(numeric[1]), Number(numeric[3]), numeric[4]];
    if (stated.dateOrder === "ymd") return dayOf(numeric[1], second, Number(last), []);
    // Nobody who puts the month first writes dots.
    const evident = second > 12 ? "mdy" : first > 12 || numeric[2] === "." ? "dmy" : undefined;
    const traits: Trait[] = stated.dateOrder || first === second ? [] : [evident ?? "dayOrMonth"];
    const dayFirst = (stated.dateOrder ?? evident ?? order) === "dmy";
    return dayFirst ? dayOf(last, second, first, traits) : dayOf(last, first, second, traits);
  }
  const bare = text.replace(WEEKDAY, "");
  const named = (DAY_THEN_NAME.exec(bare) ?? NAME_THEN_DAY.exec(bare))?.groups;
  if (!named) return undefined;
  const month = MONTHS.findIndex((name) => name.startsWith(named.name.toLowerCase())) + 1;
  return dayOf(named.year, month, Number(named.day), []);
}

function fixedOffset(zone: string): number | undefined {
  const match = OFFSET.exec(zone);
  if (!match) return undefined;
  return (match[1] === "-" ? -1 : 1) * (Number(match[2] ?? 0) * 60 + Number(match[3] ?? 0)) * MINUTE_MS;
}

type Offsets = (instant: number) => number;
const zones = new Map<string, Offsets>();

function namedOffsets(timeZone: string): Offsets {
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  } catch {
    throw new InputError(
      `--timezone ${timeZone} is no zone; give UTC, an offset such as +02:00, or a name such as Europe/Paris`,
    );
  }
  // Asking takes microseconds, and clocks change only on a quarter of an hour.
  const known = new Map<number, number>();
  return (instant) => {
    const quarter = Math.floor(instant / (15 * MINUTE_MS));
    if (!known.has(quarter)) known.set(quarter, fixedOffset(/GMT([+-]\d\d:\d\d)?/.exec(format.format(instant))![0])!);
    return known.get(quarter)!;
  };
}

/** How far a zone's clocks are ahead of UTC. Throws for an unknown zone. */
export function offsetsOf(zone: string): Offsets {
  if (!zones.has(zone)) {
    const fixed = fixedOffset(zone);
    zones.set(zone, fixed === undefined ? namedOffsets(zone) : () => fixed);
  }
  return zones.get(zone)!;
}

/** A clock time that a change of the clocks repeats or skips is read with the earlier offset, as `Date` does. */
function toUtc(clock: number, zone: string): number {
  const offsetAt = offsetsOf(zone);
  const [before, after] = [offsetAt(clock - DAY_MS), offsetAt(clock + DAY_MS)];
  return clock - (offsetAt(clock - before) !== before && offsetAt(clock - after) === after ? after : before);
}

export function readTime(text: string, spelling: Spelling): Reading | undefined {
  const clock = CLOCK.exec(text);
  if (!clock) {
    const day = readDay(text, spelling);
    return day && { value: day.value, decimals: 0, traits: ["date", ...day.traits] };
  }
  const [, hourText, minute, second = "0", fraction = "", half, zone] = clock;
  let hour = Number(hourText);
  if (Number(minute) > 59 || Number(second) > 59 || (half && hour > 12)) return undefined;
  if (half) hour = (hour % 12) + (half.toLowerCase() === "p" ? 12 : 0);
  const whole = ((hour * 60 + Number(minute)) * 60 + Number(second)) * 1000;
  const part = (Number(fraction) * 1000) / 10 ** fraction.length;
  const reading = (start: number, traits: Trait[]): Reading => {
    // Beyond 2^42 ms, in the year 2109, a double no longer holds microseconds with room to spare.
    const keptDigits = Math.abs(start) < 2 ** 42 ? 6 : 3;
    if (/[1-9]/.test(fraction.slice(keptDigits))) traits.push("rounded");
    return { value: start + part, decimals: fraction.length, traits };
  };

  // Timetables count on past midnight.
  if (clock.index === 0) return zone || hour > 47 || !/^\d/.test(text) ? undefined : reading(whole, ["time"]);
  const day = readDay(text.slice(0, clock.index), spelling);
  if (!day || whole + part > DAY_MS) return undefined;
  const { timezone } = spelling.stated;
  if (!zone && !timezone) return reading(day.value + whole, ["datetime", ...day.traits]);
  if (!zone) return reading(toUtc(day.value + whole, timezone!), ["zoned", ...day.traits]);
  const offset = fixedOffset(zone);
  return offset === undefined ? undefined : reading(day.value + whole - offset, ["zoned", ...day.traits]);
}

/** A plain date among zoned times is midnight in the user's zone. */
export function atMidnight(reading: Reading, timezone: string): Reading {
  const traits = reading.traits.map((trait) => (trait === "date" ? "zoned" : trait));
  return { ...reading, value: toUtc(reading.value, timezone), traits };
}
