let
    Source = Csv.Document(File.Contents("C:\Data\orders.csv"),[Delimiter=",", Columns=9, Encoding=65001, QuoteStyle=QuoteStyle.None]),
    #"Promoted Headers" = Table.PromoteHeaders(Source, [PromoteAllScalars=true]),
    #"Changed Type" = Table.TransformColumnTypes(#"Promoted Headers",{{"OrderID", Int64.Type}, {"OrderDate", type datetime}, {"CustomerID", Int64.Type}, {"Product", type text}, {"Category", type text}, {"Channel", type text}, {"Quantity", Int64.Type}, {"UnitPrice", type number}, {"Discount", type number}}),
    #"Removed Other Columns" = Table.SelectColumns(#"Changed Type",{"CustomerID", "Channel", "Quantity"}),
    #"Pivoted Column" = Table.Pivot(#"Removed Other Columns", List.Distinct(#"Removed Other Columns"[Channel]), "Channel", "Quantity", List.Sum)
in
    #"Pivoted Column"
