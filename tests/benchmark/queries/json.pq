let
    Source = Json.Document(File.Contents("C:\Data\orders.json")),
    #"Converted to Table" = Table.FromList(Source, Splitter.SplitByNothing(), null, null, ExtraValues.Error),
    #"Expanded Column1" = Table.ExpandRecordColumn(#"Converted to Table", "Column1", {"id", "placed", "channel", "customer", "lines"}, {"id", "placed", "channel", "customer", "lines"}),
    #"Expanded customer" = Table.ExpandRecordColumn(#"Expanded Column1", "customer", {"id", "country"}, {"customer.id", "customer.country"}),
    #"Expanded lines" = Table.ExpandListColumn(#"Expanded customer", "lines"),
    #"Expanded lines1" = Table.ExpandRecordColumn(#"Expanded lines", "lines", {"product", "quantity", "price"}, {"product", "quantity", "price"}),
    #"Changed Type" = Table.TransformColumnTypes(#"Expanded lines1",{{"id", Int64.Type}, {"placed", type datetime}, {"channel", type text}, {"customer.id", Int64.Type}, {"customer.country", type text}, {"product", type text}, {"quantity", Int64.Type}, {"price", type number}})
in
    #"Changed Type"
