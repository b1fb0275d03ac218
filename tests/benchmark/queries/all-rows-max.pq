let
    Source = Parquet.Document(File.Contents("C:\Data\orders.parquet"), [Compression=null, LegacyColumnNameEncoding=false, MaxDepth=null]),
    #"Grouped Rows" = Table.Group(Source, {"CustomerID"}, {{"All", each _, type table [OrderID=nullable number, OrderDate=nullable datetime, CustomerID=nullable number, Product=nullable text, Category=nullable text, Channel=nullable text, Quantity=nullable number, UnitPrice=nullable number, Discount=nullable number]}}),
    #"Added Custom" = Table.AddColumn(#"Grouped Rows", "Latest", each Table.Max([All], "OrderDate")),
    #"Expanded Latest" = Table.ExpandRecordColumn(#"Added Custom", "Latest", {"OrderDate", "Product", "UnitPrice"}, {"OrderDate", "Product", "UnitPrice"}),
    #"Removed Columns" = Table.RemoveColumns(#"Expanded Latest",{"All"})
in
    #"Removed Columns"
