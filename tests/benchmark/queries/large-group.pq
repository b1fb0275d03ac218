let
    Source = Parquet.Document(File.Contents("C:\Data\orders.parquet"), [Compression=null, LegacyColumnNameEncoding=false, MaxDepth=null]),
    #"Grouped Rows" = Table.Group(Source, {"CustomerID", "Product"}, {{"Units", each List.Sum([Quantity]), type nullable number}, {"Last Order", each List.Max([OrderDate]), type nullable datetime}})
in
    #"Grouped Rows"
