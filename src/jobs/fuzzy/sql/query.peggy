// extends ../../../ptree/condition/condition.peggy
// Queries, as the nodes of syntax.ts.

{{
  // A THRESHOLD or WITH POSSIBILITY belongs to the term before it. But one that ends a list of terms, and is the only
  // one in it, covers the whole list. Each is "loose" until the end of its list is known.
  const partsOf = (node) => node.operands ?? (node.left && node.operation ? [node.left, node.right] : []);
  const looseIn = (node) => (node.loose ? [node] : partsOf(node).flatMap(looseIn));
  function settle(list) {
    const loose = looseIn(list);
    for (const node of loose) node.loose = false;
    if (loose.length !== 1 || !loose[0].last) return list;
    const whole = { ...loose[0], operand: list };
    loose[0].least = 0;
    return whole;
  }
  const chain = (first, rest) => rest.reduce((left, [operation, right]) => ({ type: "set", ...operation, left, right }), first);
}}

{
  let selects = 0;
}

Start = _ body:Body limit:(_ LIMIT _ @Count)? (_ Unsupported)? _ (";" _)? { return { body, limit: limit ?? undefined }; }

Body = first:Meet rest:(_ @Additive _ @Meet)* { return settle(chain(first, rest)); }
Meet = first:Filtered rest:(_ @Intersect _ @Filtered)* { return chain(first, rest); }

Additive "UNION or EXCEPT" = word:$("UNION"i / "EXCEPT"i) !NamePart Quantifier? { return { operation: word.toLowerCase(), at: offset() }; }
Intersect "INTERSECT" = "INTERSECT"i !NamePart Quantifier? { return { operation: "intersect", at: offset() }; }
Quantifier = _ (DISTINCT / "ALL"i !NamePart { error("a fuzzy relation has no duplicates, so leave ALL out"); })

Filtered
  = operand:(Select / Open _ @Body _ Close) cut:(_ @Cut)? more:(&(_ (Additive / Intersect)) { return true; })? {
      return cut ? { type: "cut", ...cut, operand, loose: true, last: !more } : operand;
    }

Cut = WITH _ POSSIBILITY _ operator:$(">=" / ">") _ least:Degree { return { least, strict: operator === ">" }; }

Select
  = SELECT _ (DISTINCT _)? outputs:Output|1.., _ "," _| _ FROM _ first:Source rest:(_ @Joined)* where:(_ WHERE _ @Whole)? {
      if (++selects > options.maxDepth) error(`a query may have ${options.maxDepth} SELECTs`);
      return { type: "select", outputs, from: [first, ...rest], where: where ?? undefined, at: offset() };
    }

Output
  = table:(@Name ".")? "*" { return { type: "all", table: table ?? undefined, at: offset() }; }
  / Name _ "(" { error("a query has no functions or aggregates"); }
  / column:Column alias:Alias? { return { type: "one", column, alias: alias ?? undefined }; }

Alias = _ (AS _)? @Name

Source = relation:Name alias:Alias? { return { relation, alias: alias ?? relation, at: offset() }; }

Joined
  = ("," / CROSS _ JOIN) _ @Source
  / NATURAL _ (INNER _)? JOIN _ source:Source { return { ...source, using: "natural" }; }
  / (INNER _)? JOIN _ source:Source _ link:Link { return { ...source, ...link }; }
  / Outer { error("a query has no outer joins"); }

Link
  = ON _ on:Whole { return { on }; }
  / USING _ "(" _ using:Name|1.., _ "," _| _ ")" { return { using }; }

Whole = condition:Condition { return settle(condition); }

Term
  = factor:Factor least:(_ THRESHOLD _ @Degree)? more:(&(_ (AND / OR)) { return true; })? {
      const operand = factor.type === "not" ? { ...factor, operand: settle(factor.operand) } : settle(factor);
      return least === null ? operand : { type: "threshold", least, operand, loose: true, last: !more };
    }

Degree "a possibility from 0 to 1"
  = digits:Number { return Number(digits) >= 0 && Number(digits) <= 1 ? Number(digits) : error("a possibility is from 0 to 1"); }
Count "a number of rows" = digits:$[0-9]+ !NamePart { return Number(digits); }

Unsupported "the end"
  = Ordering { error("a query has no ORDER BY or GROUP BY; answers come most possible first"); }
Ordering = ("ORDER"i / "GROUP"i) !NamePart _ "BY"i !NamePart
Outer "JOIN" = ("LEFT"i / "RIGHT"i / "FULL"i) !NamePart _ ("OUTER"i _)? JOIN

Keyword
  = ConditionKeyword / AS / CROSS / DISTINCT / FROM / INNER / JOIN / NATURAL / ON / SELECT / USING / WHERE / WITH
  / ("UNION"i / "EXCEPT"i / "INTERSECT"i) !NamePart / (LIMIT / THRESHOLD) _ [0-9.+-] / Ordering / Outer

AS "AS" = "AS"i !NamePart
CROSS "CROSS JOIN" = "CROSS"i !NamePart
DISTINCT "DISTINCT" = "DISTINCT"i !NamePart
FROM "FROM" = "FROM"i !NamePart
INNER "JOIN" = "INNER"i !NamePart
JOIN "JOIN" = "JOIN"i !NamePart
LIMIT "LIMIT" = "LIMIT"i !NamePart
NATURAL "NATURAL JOIN" = "NATURAL"i !NamePart
ON "ON" = "ON"i !NamePart
POSSIBILITY "POSSIBILITY" = "POSSIBILITY"i !NamePart
SELECT "SELECT" = "SELECT"i !NamePart
THRESHOLD "THRESHOLD" = "THRESHOLD"i !NamePart
USING "USING" = "USING"i !NamePart
WHERE "WHERE" = "WHERE"i !NamePart
WITH "WITH POSSIBILITY" = "WITH"i !NamePart
