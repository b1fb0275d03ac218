let
    Source = Parquet.Document(File.Contents("C:\Data\orders.parquet"), [Compression=null, LegacyColumnNameEncoding=false, MaxDepth=null]),
    #"Removed Other Columns" = Table.SelectColumns(Source,{"OrderID", "OrderDate", "Quantity"}),
    #"Sorted Rows" = Table.Sort(#"Removed Other Columns",{{"OrderDate", Order.Ascending}}),
    #"Added Index" = Table.AddIndexColumn(#"Sorted Rows", "Index", 1, 1, Int64.Type),
    #"Added Custom" = Table.AddColumn(#"Added Index", "Running Total", each List.Sum(List.FirstN(#"Added Index"[Quantity], [Index])))
in
    #"Added Custom"
