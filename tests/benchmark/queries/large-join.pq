let
    Source = Parquet.Document(File.Contents("C:\Data\orders.parquet"), [Compression=null, LegacyColumnNameEncoding=false, MaxDepth=null]),
    #"Merged Queries" = Table.NestedJoin(Source, {"OrderID"}, Export, {"LineID"}, "Export", JoinKind.LeftOuter),
    #"Expanded Export" = Table.ExpandTableColumn(#"Merged Queries", "Export", {"Item", "Contact", "Tags", "Status"}, {"Item", "Contact", "Tags", "Status"})
in
    #"Expanded Export"
