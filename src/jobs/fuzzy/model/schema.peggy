// extends ../../../ptree/condition/condition.peggy
// CREATE TABLE statements, as the Statement of schema.ts. What only matters to a writer, such as DEFAULT, is passed over.

Start = Ends statements:(@Table Ends)* { return statements; }
Ends = (__ ";")* __

Table
  = Create name:Name __ "(" __ parts:Part|1.., __ "," __| __ ")" possibility:(__ @Possibility)? {
      const clauses = [...parts.flat(), ...(possibility ? [possibility] : [])];
      return { name, line: location().start.line, clauses };
    }

Create "CREATE TABLE" = "CREATE"i __ "TABLE"i __ ("IF"i __ NOT __ "EXISTS"i __)?

Part
  = Label? clause:TableRule { return [clause]; }
  / name:Name type:(__ @Type)? rules:(__ Label? @ColumnRule)* {
      const column = { kind: "column", type: type ?? undefined, line: location().start.line };
      return [column, ...rules.filter(Boolean)].map((clause) => ({ ...clause, columns: [name] }));
    }

Label = "CONSTRAINT"i !NamePart __ Name __

TableRule
  = rule:(Primary / Unique) __ columns:Names { return { ...rule, columns }; }
  / "FOREIGN"i __ "KEY"i __ columns:Names __ rule:References { return { ...rule, columns }; }

ColumnRule
  = Primary / Unique / References / Possibility
  / NOT __ NULL { return { kind: "required", line: location().start.line }; }
  / (NULL / "AUTO"i "_"? "INCREMENT"i / "DEFAULT"i __ (Literal / Word "()"?)) { return null; }

Primary "PRIMARY KEY" = "PRIMARY"i __ "KEY"i { return { kind: "key", line: location().start.line }; }
Unique "UNIQUE" = "UNIQUE"i !NamePart { return { kind: "unique", line: location().start.line }; }

References
  = "REFERENCES"i __ relation:Name references:(__ @Names)? (__ "ON"i __ ("DELETE"i / "UPDATE"i) __ Action)* {
      return { kind: "reference", relation, references: references ?? undefined, line: location().start.line };
    }

Action = "CASCADE"i / "RESTRICT"i / "NO"i __ "ACTION"i / "SET"i __ (NULL / "DEFAULT"i)

Possibility "WITH POSSIBILITY"
  = ("WITH"i __)? "POSSIBILITY"i __ ("=" __)? degree:Number {
      return { kind: "possibility", degree: Number(degree), columns: [], line: location().start.line };
    }

Type "a type" = words:TypeWord|1.., __| size:(__ @$("(" [0-9, ]+ ")"))? { return words.join(" ") + (size ?? ""); }
TypeWord = !(Keyword / ColumnRule / ("WITH"i __)? "POSSIBILITY"i) @Word
Word = $([a-z_]i NamePart*)

Names = "(" __ @Name|1.., __ "," __| __ ")"

__ "space" = _ ("/*" (!"*/" .)* "*/" _)*

Term = Factor
Keyword = ("PRIMARY"i __ "KEY"i / "FOREIGN"i __ "KEY"i / "CONSTRAINT"i / "UNIQUE"i) !NamePart
