let
    Source = Parquet.Document(File.Contents("C:\Data\orders.parquet"), [Compression=null, LegacyColumnNameEncoding=false, MaxDepth=null]),
    #"Grouped Rows" = Table.Group(Source, {"Category", "Channel"}, {{"Units", each List.Sum([Quantity]), type nullable number}, {"Highest Price", each List.Max([UnitPrice]), type nullable number}, {"Orders", each Table.RowCount(_), Int64.Type}})
in
    #"Grouped Rows"
