let
    Source = Csv.Document(File.Contents("C:\Data\export.csv"),[Delimiter=",", Columns=9, Encoding=65001, QuoteStyle=QuoteStyle.None]),
    #"Promoted Headers" = Table.PromoteHeaders(Source, [PromoteAllScalars=true]),
    #"Changed Type" = Table.TransformColumnTypes(#"Promoted Headers",{{"LineID", Int64.Type}, {"Region", type text}, {"Item", type text}, {"Contact", type text}, {"Tags", type text}, {"Shipped", type date}, {"Amount", type text}, {"Status", type text}, {"Quantity", Int64.Type}})
in
    #"Changed Type"
