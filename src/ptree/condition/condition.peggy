// SQL's conditions, as the nodes of syntax.ts. A language that extends this file gives the start rule and two more:
//   Term      what AND joins: Factor, and whatever may follow one
//   Keyword   the words that a bare name cannot be: ConditionKeyword, and its own

{
  let depth = 0;
  const joined = (type, operands) => (operands.length === 1 ? operands[0] : { type, operands });
  const negatedIf = (not, operand) => (not ? { type: "not", operand } : operand);
}

Condition = operands:Conjunction|1.., _ OR _| { return joined("or", operands); }
Conjunction = operands:Term|1.., _ AND _| { return joined("and", operands); }
Factor = nots:(NOT _)* operand:(Nested / Predicate) { return negatedIf(nots.length % 2 === 1, operand); }

Nested = Open _ @Condition _ Close
Open = "(" { if (++depth > options.maxDepth) error(`parentheses may nest ${options.maxDepth} deep`); }
Close = ")" { depth--; }

Predicate
  = left:Operand _ test:Test { return test(left); }
  / value:Truth { return { type: "constant", value }; }

// Each gives a function of the operand on its left, so that nothing is parsed twice.
Test
  = operator:Operator _ right:Operand { return (left) => ({ type: "compare", operator, left, right }); }
  / IS _ not:(NOT _)? NULL { return (operand) => negatedIf(not, { type: "null", operand }); }
  / not:(NOT _)? test:NegatableTest { return (operand) => negatedIf(not, test(operand)); }

NegatableTest
  = BETWEEN _ low:Operand _ AND _ high:Operand { return (operand) => ({ type: "between", operand, low, high }); }
  / IN _ "(" _ values:Literal|1.., _ "," _| _ ")" { return (operand) => ({ type: "in", operand, values }); }
  / LIKE _ pattern:Text escape:(_ ESCAPE _ @Text)? {
      if (escape !== null && [...escape].length !== 1) error("ESCAPE takes one character");
      return (operand) => ({ type: "like", operand, pattern, escape: escape ?? undefined });
    }

Operator "a comparison such as = or <"
  = "<=" / ">=" / ("<>" / "!=") { return "<>"; } / ("==" / "=") { return "="; } / "<" / ">"

Operand = Literal / Column

Column "a column"
  = "#" position:$[0-9]+ { return { type: "column", name: `#${position}`, position: Number(position), at: offset() }; }
  / table:(@Name ".")? name:Name { return { type: "column", name, table: table ?? undefined, at: offset() }; }

Name "a name"
  = !Keyword @$([\p{L}_] NamePart*)
  / '"' name:$([^"] / '""')* '"' { return name.replaceAll('""', '"'); }
  / "`" name:$([^`] / "``")* "`" { return name.replaceAll("``", "`"); }
  / ["`] { error("this quoted name has no closing quote"); }

NamePart = [\p{L}\p{M}\p{N}_$]

Literal "a value"
  = text:Number { return { type: "number", text, at: offset() }; }
  / (("DATE"i / "TIMESTAMP"i / "TIME"i) _)? text:Text { return { type: "text", text, at: offset() }; }
  / value:Truth { return { type: "boolean", text: String(value), at: offset() }; }
  / NULL { return { type: "gap", text: "NULL", at: offset() }; }

Number "a number" = @$([+-]? ([0-9]+ ("." [0-9]*)? / "." [0-9]+) ("e"i [+-]? [0-9]|1..4|)?) !NamePart

Text "text in single quotes"
  = "'" text:$([^'] / "''")* "'" { return text.replaceAll("''", "'"); }
  / "'" { error("this text has no closing quote"); }

Truth "a value" = "TRUE"i !NamePart { return true; } / "FALSE"i !NamePart { return false; }

ConditionKeyword = AND / BETWEEN / IN / IS / LIKE / NOT / NULL / OR / Truth

AND "AND" = "AND"i !NamePart
BETWEEN "BETWEEN" = "BETWEEN"i !NamePart
ESCAPE "ESCAPE" = "ESCAPE"i !NamePart
IN "IN" = "IN"i !NamePart
IS "IS" = "IS"i !NamePart
LIKE "LIKE" = "LIKE"i !NamePart
NOT "NOT" = "NOT"i !NamePart
NULL "NULL" = "NULL"i !NamePart
OR "OR" = "OR"i !NamePart

_ "space" = ([\p{White_Space}] / "--" [^\r\n]*)*
