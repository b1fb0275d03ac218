let
    Source = Parquet.Document(File.Contents("C:\Data\orders.parquet"), [Compression=null, LegacyColumnNameEncoding=false, MaxDepth=null]),
    #"Removed Other Columns" = Table.SelectColumns(Source,{"CustomerID", "Category", "Channel"}),
    #"Removed Duplicates" = Table.Distinct(#"Removed Other Columns"),
    #"Sorted Rows" = Table.Sort(#"Removed Duplicates",{{"CustomerID", Order.Ascending}, {"Category", Order.Ascending}, {"Channel", Order.Ascending}})
in
    #"Sorted Rows"
