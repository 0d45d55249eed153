// extends ./condition.peggy

Start = _ @Condition _

Term = Factor
Keyword = ConditionKeyword
