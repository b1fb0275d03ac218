let
    Source = Csv.Document(File.Contents("C:\Data\orders.csv"),[Delimiter=",", Columns=9, Encoding=65001, QuoteStyle=QuoteStyle.None]),
    #"Promoted Headers" = Table.PromoteHeaders(Source, [PromoteAllScalars=true]),
    #"Changed Type" = Table.TransformColumnTypes(#"Promoted Headers",{{"OrderID", Int64.Type}, {"OrderDate", type datetime}, {"CustomerID", Int64.Type}, {"Product", type text}, {"Category", type text}, {"Channel", type text}, {"Quantity", Int64.Type}, {"UnitPrice", type number}, {"Discount", type number}}),
    #"Filtered Rows" = Table.SelectRows(#"Changed Type", each ([Channel] <> "Phone") and ([Quantity] > 1)),
    #"Trimmed Text" = Table.TransformColumns(#"Filtered Rows",{{"Product", Text.Trim, type text}}),
    #"Uppercased Text" = Table.TransformColumns(#"Trimmed Text",{{"Category", Text.Upper, type text}}),
    #"Added Custom" = Table.AddColumn(#"Uppercased Text", "Total", each [Quantity] * [UnitPrice]),
    #"Inserted Year" = Table.AddColumn(#"Added Custom", "Year", each Date.Year([OrderDate]), Int64.Type),
    #"Removed Columns" = Table.RemoveColumns(#"Inserted Year",{"Discount"}),
    #"Renamed Columns" = Table.RenameColumns(#"Removed Columns",{{"OrderDate", "Ordered"}})
in
    #"Renamed Columns"
