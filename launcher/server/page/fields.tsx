// A form's fields, made from the same declarations as the command line's options.
import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import type { OptionValue } from "../../options.ts";
import type { ServedOption, Values } from "../types.ts";
import { capitalized } from "./format.ts";

const MOST_CHIPS = 40;

export interface Choice {
  readonly value: string;
  readonly label: string;
}

/** What the options that name a column or a file can choose from. */
export interface Choices {
  readonly columns: readonly Choice[];
  readonly files: readonly Choice[];
}

interface FieldProps {
  readonly option: ServedOption;
  readonly label: string;
  readonly value: OptionValue | undefined;
  readonly choices: Choices;
  onChange(value: OptionValue | undefined): void;
}

const FORMATS: readonly Choice[] = [
  { value: "csv", label: "CSV" },
  { value: "jsonl", label: "JSON Lines" },
];
const YES_OR_NO: readonly Choice[] = [
  { value: "true", label: "yes" },
  { value: "false", label: "no" },
];

function choicesOf(
  { type, choices: own = [] }: ServedOption,
  { columns, files }: Choices,
): readonly Choice[] | undefined {
  const lists: Partial<Record<ServedOption["type"], readonly Choice[]>> = {
    column: columns,
    input: files,
    output: FORMATS,
    toggle: YES_OR_NO,
    choice: own.map((value) => ({ value, label: value })),
  };
  return lists[type];
}

function parse({ type }: ServedOption, text: string): OptionValue | undefined {
  if (text === "") return undefined;
  if (type === "integer" || type === "number") return Number(text);
  if (type === "toggle") return text === "true";
  return type === "list" ? text.split(",") : text;
}

function Control({ option, value, choices, onChange, id }: FieldProps & { id: string }): VNode {
  const shared = {
    id,
    "aria-describedby": `${id}-hint`,
    required: option.required,
    value: String(value ?? ""),
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onChange(parse(option, currentTarget.value)),
  };
  const listed = choicesOf(option, choices);
  if (!listed) {
    const { min, max } = option;
    const kind = option.type === "integer" ? ({ type: "number", min, max } as const) : ({ type: "text" } as const);
    return <input {...shared} {...kind} placeholder={option.default?.toString()} spellcheck={false} />;
  }
  const none = option.required ? "choose…" : option.type === "input" || option.type === "output" ? "none" : "default";
  return (
    <select {...shared} value={String(value ?? option.default ?? "")}>
      {option.default === undefined && <option value="">{none}</option>}
      {listed.map(({ value, label }) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

/** The columns count in the order in which they are ticked. */
function ColumnChips({ value, choices: { columns }, onChange }: FieldProps): VNode {
  const [filter, setFilter] = useState("");
  const ticked = value === undefined ? [] : String(value).split(",");
  // A job from the API may have a range, which stays as one chip.
  const foreign = ticked.filter((token) => !columns.some(({ value }) => value === token));
  const matching = columns.filter(({ label }) => label.toLowerCase().includes(filter.toLowerCase()));
  const offered = new Set(matching.slice(0, MOST_CHIPS));
  const chips = [
    ...foreign.map((token) => ({ value: token, label: token })),
    ...columns.filter((column) => offered.has(column) || ticked.includes(column.value)),
  ];
  const toggle = (token: string): void => {
    const next = ticked.includes(token) ? ticked.filter((other) => other !== token) : [...ticked, token];
    onChange(next.join(",") || undefined);
  };
  return (
    <>
      {columns.length > MOST_CHIPS && (
        <input
          type="search"
          aria-label="Find a column"
          placeholder={`Find among ${columns.length} columns`}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      )}
      <div class="chips">
        {chips.map(({ value, label }) => (
          <label key={value}>
            <input type="checkbox" checked={ticked.includes(value)} onChange={() => toggle(value)} />
            <span>{label}</span>
          </label>
        ))}
      </div>
    </>
  );
}

function Field(props: FieldProps): VNode {
  const { option, label, value, onChange } = props;
  const id = useId();
  const description = option.type === "input" ? "another dataset, or an uploaded file" : option.description;
  const hint = (
    <small id={`${id}-hint`}>
      {capitalized(description)} {!option.positional && <code>{option.spelling}</code>}
    </small>
  );
  if (option.type === "columns") {
    return (
      <fieldset class="field" aria-describedby={`${id}-hint`}>
        <legend>{label}</legend>
        <ColumnChips {...props} />
        {option.placeholder && (
          <small>Tick in this order: {option.placeholder.toLowerCase().replaceAll(",", ", ")}.</small>
        )}
        {hint}
      </fieldset>
    );
  }
  return (
    <div class="field">
      <label for={id}>
        {option.type === "flag" && (
          <input
            id={id}
            type="checkbox"
            aria-describedby={`${id}-hint`}
            checked={value === true}
            onChange={(event) => onChange(event.currentTarget.checked || undefined)}
          />
        )}
        {label}
      </label>
      {option.type !== "flag" && <Control {...props} id={id} />}
      {hint}
    </div>
  );
}

interface FieldsProps {
  readonly options: readonly (readonly [string, ServedOption])[];
  readonly values: Values;
  choicesFor?(key: string): Choices;
  /** By key, where the key itself would not do. */
  readonly labels?: Readonly<Record<string, string>>;
  onChange(key: string, value: OptionValue | undefined): void;
}

export function Fields({ options, values, choicesFor, labels, onChange }: FieldsProps): VNode {
  return (
    <>
      {options.map(([key, option]) => (
        <Field
          key={key}
          option={option}
          label={labels?.[key] ?? capitalized(key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`))}
          value={values[key]}
          choices={choicesFor?.(key) ?? { columns: [], files: [] }}
          onChange={(value) => onChange(key, value)}
        />
      ))}
    </>
  );
}

/** `undefined` takes a value out. */
export function changed(values: Values, changes: Readonly<Record<string, OptionValue | undefined>>): Values {
  return Object.fromEntries(
    Object.entries({ ...values, ...changes }).filter(([, value]) => value !== undefined),
  ) as Values;
}
