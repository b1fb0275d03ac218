let
    Source = Parquet.Document(File.Contents("C:\Data\orders.parquet"), [Compression=null, LegacyColumnNameEncoding=false, MaxDepth=null]),
    #"Added Custom" = Table.AddColumn(Source, "UnitCost", each Products{[Product=[Product]]}[UnitCost])
in
    #"Added Custom"
