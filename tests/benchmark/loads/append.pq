let
    Source = Csv.Document(File.Contents("C:\Data\new.csv"),[Delimiter=",", Columns=9, Encoding=65001, QuoteStyle=QuoteStyle.None]),
    #"Promoted Headers" = Table.PromoteHeaders(Source, [PromoteAllScalars=true]),
    #"Changed Type" = Table.TransformColumnTypes(#"Promoted Headers",{{"OrderID", Int64.Type}, {"OrderDate", type datetime}, {"CustomerID", Int64.Type}, {"Product", type text}, {"Category", type text}, {"Channel", type text}, {"Quantity", Int64.Type}, {"UnitPrice", type number}, {"Discount", type number}})
in
    #"Changed Type"
