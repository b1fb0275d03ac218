section Queries;

Read = (contents) => Table.PromoteHeaders(Csv.Document(contents, [QuoteStyle = QuoteStyle.Csv]));
Types = {{"id", Int64.Type}, {"key", Int64.Type}, {"amount", type number}, {"whole", Int64.Type}, {"at", type datetime}};
T = Table.TransformColumnTypes(Read(File.Contents("t.csv")), Types);
Add = (formula) => Table.AddColumn(T, "x", formula)[[id], [x]];
Kinds = #table({"kind", "rate"}, {{"a", 1}, {"b", 2.5}, {"b", 3}, {"é", null}, {"unused", 4}, {null, 5}});
Items = Table.ExpandRecordColumn(Table.FromList(Json.Document(File.Contents("t.json"))[items], Splitter.SplitByNothing()), "Column1", {"id", "tags", "inner"});
All = Table.Group(T, "key", {"all", each _});
Few = Table.FirstN(T, 400);
Describe = (tags, optional factor) =>
    let parts = List.Select(List.Transform(Text.Split(tags, ";"), Text.Trim), each _ <> "")
    in if List.IsEmpty(parts) then null else Text.Upper(List.First(parts)) & Text.From(List.Count(parts) * (factor ?? 1));

shared FormulaTypes = Table.TransformColumnTypes(T, {{"dirty", type number}, {"at", type date}});
shared FormulaTry = Add(each try Number.From([dirty]) otherwise try Date.From([dirty]) otherwise [id]);
shared FormulaFunction = Add(each Describe([tags], [whole]));
shared FormulaFunctionOfEachRow = Add(each Describe([tags] & Text.From([id])));
shared FormulaLists = Add(each {Text.Split([tags], ";"){1}?, List.Sum({[whole], [amount]}), List.Last(Text.Split([tags], ";"))});
shared FormulaRecord = Add(each let r = [a = [whole] + 1, b = if a = 2 then error "two" else a] in r[b]);
shared FormulaContains = let keys = List.Buffer(List.Transform({0..999}, each _ * 3)) in Table.SelectRows(T, each List.Contains(keys, [key]));
shared FormulaTexts = Add(each Text.Proper(Text.Replace([kind], "e", "ee")) & Text.BeforeDelimiter([tags], ";") & Text.PadStart(Text.From([key]), 14, "0"));
shared FormulaDates = Add(each Date.ToText(Date.From([at]), "yyyy-MM") & Text.From(Number.Mod([id], 7)));

shared ShapeUnpivot = Table.UnpivotOtherColumns(T[[id], [kind], [amount], [whole]], {"id"}, "name", "value");
shared ShapePivot = Table.Pivot(T[[key], [kind], [whole]], {"a", "b", "é", "absent"}, "kind", "whole", List.Sum);
shared ShapePivotOfSingles = Table.Pivot(T[[key], [kind], [whole]], {"a", "b"}, "kind", "whole");
shared ShapeSplit = Table.SplitColumn(T[[id], [tags]], "tags", Splitter.SplitTextByDelimiter(";", QuoteStyle.Csv), {"a", "b", "c"});
shared ShapeSplitToRows = Table.ExpandListColumn(Table.TransformColumns(T[[id], [tags]], {"tags", Splitter.SplitTextByDelimiter(";", QuoteStyle.None)}), "tags");
shared ShapeMerge = Table.CombineColumns(T[[id], [kind], [tags]], {"kind", "tags"}, Combiner.CombineTextByDelimiter(",", QuoteStyle.Csv), "both");
shared ShapeFill = Table.FillDown(Table.ReplaceValue(T, "", null, Replacer.ReplaceValue, {"kind"}), {"kind", "amount"});
shared ShapeZip = Table.FromColumns({T[id], {null} & List.RemoveLastN(T[amount], 2)});
shared ShapeJson = Table.ExpandListColumn(Table.ExpandRecordColumn(Items, "inner", {"kind", "amount", "absent"}), "tags");
shared ShapeFolder = Table.ExpandTableColumn(Table.AddColumn(Folder.Files("parts"), "t", each Read([Content]))[[Name], [t]], "t", {"id", "tags"});

shared OrderByOne = Table.Sort(T[[id], [at]], "at");
shared OrderByMany = Table.Sort(T, {{"kind", Order.Descending}, "amount", {"key", Order.Descending}});
shared OrderByWideKeys = Table.Sort(Table.AddColumn(T, "x", each ([key] - 900) / 7), {"amount", {"at", Order.Descending}, "x", "tags"});
shared OrderByFractions = Table.Sort(Add(each 1 / ([key] - 900)), "x");
shared OrderDistinct = Table.Distinct(T[[key], [kind]]);
shared OrderLatest = Table.Distinct(Table.Buffer(Table.Sort(T, {"at", Order.Descending})), "key");
shared OrderFirstOfEach = Table.Distinct(Table.Sort(T, {"kind", "amount"}), "key");
shared OrderTop = Table.FirstN(Table.Sort(T, {"amount", Order.Descending}), 50);

shared GroupTotals = Table.Group(T, {"key", "kind"}, {{"sum", each List.Sum([amount])}, {"last", each List.Max([at])}, {"rows", Table.RowCount}});
shared GroupTexts = Table.Group(T, "key", {{"tags", each Text.Combine([tags], "|")}, {"kinds", each List.Count(List.Distinct([kind]))}});
shared GroupMax = Table.ExpandRecordColumn(Table.AddColumn(All, "top", each Table.Max([all], "at"))[[key], [top]], "top", {"id", "kind"});
shared GroupIndex = Table.ExpandTableColumn(Table.AddColumn(All, "t", each Table.AddIndexColumn(Table.Sort([all], "amount"), "n", 1))[[key], [t]], "t", {"id", "n"});
shared GroupFirst = Table.AddColumn(All, "x", each [all]{0}[id] + Table.RowCount([all]))[[key], [x]];
shared GroupWhole = Table.FirstN(All, 20);

Right = Table.PrefixColumns(Table.SelectRows(T, each [whole] = 7)[[id], [key], [kind]], "r");
shared JoinExpand = Table.ExpandTableColumn(Table.NestedJoin(T, "kind", Kinds, "kind", "k", JoinKind.LeftOuter), "k", {"rate"});
shared JoinInner = Table.Join(T[[id], [key]], "key", Right, "r.key");
shared JoinFull = Table.Join(T[[id], [key], [kind]], {"key", "kind"}, Right, {"r.key", "r.kind"}, JoinKind.FullOuter);
shared JoinAnti = Table.Join(T[[id], [key]], "key", Right, "r.key", JoinKind.LeftAnti);
shared JoinCounts = Table.AddColumn(Table.NestedJoin(T[[id], [key]], "key", Right, "r.key", "j"), "n", each List.Sum([j][r.id]))[[id], [n]];

Numbered = Table.AddIndexColumn(Table.Sort(Table.FirstN(T, 1200), "at"), "n", 1, 1);
shared LookupByKey = Add(each try Kinds{[kind = [kind]]}[rate] otherwise -1);
shared LookupByFilter = let other = Table.Buffer(Few) in Table.AddColumn(Few, "x", (row) => Table.SelectRows(other, each [key] = row[key] and [id] <> row[id])[id]);
shared LookupPrevious = Table.AddColumn(Table.Buffer(Numbered), "x", let rows = Table.Buffer(Numbered) in each try rows[amount]{[n] - 2} otherwise null);
shared LookupRunningTotal = Table.AddColumn(Numbered, "x", let amounts = List.Buffer(Numbered[amount]) in each List.Sum(List.FirstN(amounts, [n])));
Counted = Table.AddIndexColumn(Table.Buffer(Few), "n", 1, 1);
shared LookupOwnRunningTotal = Table.AddColumn(Counted, "x", each List.Sum(List.FirstN(Counted[amount], [n])));
shared LookupOwnRange = Table.AddColumn(Counted, "x", each List.Sum(List.Range(Counted[whole], 0, [n] - 1)));
UpTo = (test) => Table.AddColumn(Counted, "x", (row) => List.Sum(Table.SelectRows(Counted, each test(_, row))[amount]));
shared LookupTotalUpTo = UpTo((other, row) => other[n] < row[n]);
shared LookupTotalInGroup = UpTo((other, row) => other[whole] = row[whole] and row[id] >= other[id]);
shared LookupTotalUnordered = UpTo((other, row) => other[key] <= row[key]);
shared LookupTotalBeforeGroup = UpTo((other, row) => other[n] <= row[n] and other[kind] = row[kind]);
shared LookupAfterAnError = UpTo((other, row) => other[dirty] < row[n] and other[id] = row[id] + 1000);
shared LookupTotalOfFirst = Table.AddColumn(Counted, "x", each List.Sum(Table.FirstN(Counted, [n])[amount]));
shared LookupInLazyList = let all = List.Generate(() => 0, each true, each _ + 1) in Add(each List.PositionOf(all, [key]));
