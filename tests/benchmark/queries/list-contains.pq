let
    Source = Parquet.Document(File.Contents("C:\Data\orders.parquet"), [Compression=null, LegacyColumnNameEncoding=false, MaxDepth=null]),
    #"Filtered Rows" = Table.SelectRows(Source, each List.Contains(Members[CustomerID], [CustomerID]))
in
    #"Filtered Rows"
