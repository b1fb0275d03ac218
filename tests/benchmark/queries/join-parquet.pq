let
    Source = Parquet.Document(File.Contents("C:\Data\orders.parquet"), [Compression=null, LegacyColumnNameEncoding=false, MaxDepth=null]),
    #"Removed Other Columns" = Table.SelectColumns(Source,{"OrderID", "CustomerID", "Quantity", "UnitPrice"}),
    #"Merged Queries" = Table.NestedJoin(#"Removed Other Columns", {"CustomerID"}, Customers, {"CustomerID"}, "Customers", JoinKind.Inner),
    #"Expanded Customers" = Table.ExpandTableColumn(#"Merged Queries", "Customers", {"Country", "Segment"}, {"Country", "Segment"})
in
    #"Expanded Customers"
