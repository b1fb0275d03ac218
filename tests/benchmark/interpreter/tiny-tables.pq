let
    Total = (n) =>
        let
            Source = #table({"Key", "Value"}, {{1, n}, {2, n + 1}, {3, n + 2}}),
            Kept = Table.SelectRows(Source, each [Key] > 1),
            Doubled = Table.AddColumn(Kept, "Double", each [Value] * 2),
            Sorted = Table.Sort(Doubled, {{"Double", Order.Descending}})
        in
            Sorted{0}[Double] + Table.RowCount(Kept)
in
    List.Sum(List.Transform({1..100000}, Total))
