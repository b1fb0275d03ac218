let
    Source = Parquet.Document(File.Contents("C:\Data\orders.parquet"), [Compression=null, LegacyColumnNameEncoding=false, MaxDepth=null]),
    #"Grouped Rows" = Table.Group(Source, {"CustomerID"}, {{"All", each _, type table [OrderID=nullable number, OrderDate=nullable datetime, CustomerID=nullable number, Product=nullable text, Category=nullable text, Channel=nullable text, Quantity=nullable number, UnitPrice=nullable number, Discount=nullable number]}}),
    #"Added Custom" = Table.AddColumn(#"Grouped Rows", "Custom", each Table.AddIndexColumn(Table.Sort([All], {{"OrderDate", Order.Ascending}}), "Index", 1, 1)),
    #"Removed Columns" = Table.RemoveColumns(#"Added Custom",{"All"}),
    #"Expanded Custom" = Table.ExpandTableColumn(#"Removed Columns", "Custom", {"OrderID", "OrderDate", "Product", "UnitPrice", "Index"}, {"OrderID", "OrderDate", "Product", "UnitPrice", "Index"})
in
    #"Expanded Custom"
