let
    Source = Csv.Document(File.Contents("C:\Data\products.csv"),[Delimiter=",", Columns=8, Encoding=65001, QuoteStyle=QuoteStyle.None]),
    #"Promoted Headers" = Table.PromoteHeaders(Source, [PromoteAllScalars=true]),
    #"Changed Type" = Table.TransformColumnTypes(#"Promoted Headers",{{"Product", type text}, {"Supplier", type text}, {"Brand", type text}, {"Colour", type text}, {"Launched", type date}, {"Weight", type number}, {"Stock", Int64.Type}, {"UnitCost", type number}})
in
    #"Changed Type"
